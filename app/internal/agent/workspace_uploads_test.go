//go:build unix

package agent_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/domain/uploads"
	"github.com/patchbay/patchbay/proto/pb"
)

const samplePNG = "\x89PNG\r\n\x1a\n\x00"

var encodedPNG = base64.StdEncoding.EncodeToString([]byte(samplePNG))

// stage returns a file's field for a message.
func (g *gateway) stage(name, content string) string {
	g.t.Helper()
	staged := g.request(`upload_readable_files{files{file_name:%q content:%q}}`, name, content).GetUploadReadableFilesResp().GetFiles()
	equal(g.t, len(staged), 1)
	return fmt.Sprintf("uploaded_files{%v}", staged[0])
}

func TestUploadsReachTheEngineWithTheNextMessage(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.WriteField("workdir", l.root)
	for _, file := range [][2]string{{"shot.png", samplePNG}, {"my notes.txt", "\uFEFFbuy milk"}, {"paper.pdf", "%PDF-1"}, {"a.out", "\x00"}} {
		part, _ := form.CreateFormFile("files", file[0])
		_, _ = io.WriteString(part, file[1])
	}
	_ = form.Close()
	_, answer := l.fetch("POST", "/api/files/import?agent_id=local", &body, http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {form.FormDataContentType()}})
	var staged struct {
		Files   []uploads.File
		Skipped []string
	}
	equal(t, json.Unmarshal([]byte(answer), &staged), nil)
	equal(t, []int{len(staged.Files), len(staged.Skipped)}, []int{3, 1})
	equal(t, l.request(`fs_list{show_hidden:true}`).GetFsListResp().GetTotal(), 0)
	preview := func(path string) *pb.AgentEnvelope {
		return l.request(`uploaded_image_preview{workdir:%q absolute_path:%q}`, l.root, path)
	}
	equal(t, preview(staged.Files[0].Path).GetUploadedImagePreviewResp().GetData(), encodedPNG)
	refusedWith(t, preview(staged.Files[1].Path), 400, "not an image")
	refusedWith(t, preview(l.root+"/data/agent.db"), 403, "Patchbay's data")

	attached := ""
	for _, file := range staged.Files {
		attached += fmt.Sprintf("uploaded_files{relative_path:%q absolute_path:%q file_name:%q kind:%q}", file.Label, file.Path, file.Name, file.Kind)
	}
	l.ask(`chat_command{type:"chat.submit" request{client_request_id:"key" message:"blocks" %s}}`, attached)
	id := l.sees(func(f *pb.WebServerFrame) bool { return f.GetHistoryEvent().GetConversation().GetMessageCount() == 2 }).GetHistoryEvent().GetConversationId()
	messages := l.request(`history_get{conversation_id:%q}`, id).GetHistoryGetResp().GetMessagesJson()
	for _, part := range []string{encodedPNG, `\"text\":\"buy milk\"`, "file://" + staged.Files[2].Path, `"fileName":"my notes.txt"`} {
		contains(t, messages, part, true)
	}
}

func TestAQueuedAttachmentSurvivesARestartAndIsALinkForAPlainEngine(t *testing.T) {
	g, m := setUp(t, acptest.Forgetful)
	stop := m.start()
	g.submit("r1", "", "say busy; hang", g.stage("first.txt", "one"))
	conversation := g.says("r1", "busy").conversation
	g.submit("r2", conversation, "blocks", g.stage("shot.png", samplePNG))
	g.control("r2", "queued_in_gui")
	m.restart(g, stop)
	said := g.ends("r2", "completed").text
	for part, want := range map[string]bool{`"resource_link"`: true, "/shot.png": true, "/first.txt": true, encodedPNG: false} {
		contains(t, said, part, want)
	}
}

func TestOnlyStagedFilesCanBeAttached(t *testing.T) {
	g, m := setUp(t, acptest.Resumes)
	expired := fmt.Sprintf("%s/uploads/%d/old.txt", m.config.DataDir, time.Now().Add(-uploads.KeptFor-time.Hour).UnixMilli())
	writeFile(t, expired, "")
	m.start()
	eventually(t, "the old upload to go", func() bool {
		_, err := os.Stat(expired)
		return err != nil
	})
	for _, path := range []string{expired, m.config.DataDir + "/agent.db", m.config.DataDir + "/uploads/../agent.db"} {
		id := fmt.Sprint(len(path))
		g.submit(id, "", "blocks", fmt.Sprintf(`uploaded_files{absolute_path:%q kind:"text"}`, path))
		contains(t, g.control(id, "failed").GetMessage(), "Attach it again", true)
	}
	refusedWith(t, g.request(`upload_readable_files{workdir:%q}`, m.in("..")), 400, "Choose a folder")
	g.submit("alone", "", "", g.stage("alone.txt", ""))
	equal(t, g.request(`history_get{conversation_id:%q}`, g.ends("alone", "completed").conversation).GetHistoryGetResp().GetConversation().GetTitle(), "alone.txt")
}

func TestAnEndpointIsSentTextsAndImagesOnEveryTurn(t *testing.T) {
	g, m := setUp(t)
	m.start()
	bodies := make(chan string, 9)
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"content":"seen"}}]}`)
	}))
	defer endpoint.Close()
	g.update(`{"customProviders":[` + provider(endpoint.URL) + `]}`)
	g.submit("r1", "", "look", g.stage("shot.png", samplePNG), g.stage("notes.txt", "buy milk"))
	conversation := g.ends("r1", "completed").conversation
	g.submit("r2", conversation, "read", g.stage("paper.pdf", "%PDF-1"))
	contains(t, g.ends("r2", "failed").terminal.GetErrorMessage(), "paper.pdf cannot go to a plain chat model", true)
	g.chat("r3", conversation, "again")
	for _, body := range []string{<-bodies, <-bodies} {
		contains(t, body, "data:image/png;base64,"+encodedPNG, true)
		contains(t, body, "buy milk", true)
	}
}
