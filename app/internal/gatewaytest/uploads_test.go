package gatewaytest

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptrace"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	importFiles     = "/api/files/import?agent_id=desk"
	importDirectory = "/api/files/import-directory?agent_id=desk"

	startImport = `import_directory{operation:IMPORT_DIRECTORY_OPERATION_START}`
	writeChunk  = `import_directory{operation:IMPORT_DIRECTORY_OPERATION_WRITE_CHUNK}`
	abortImport = `import_directory{operation:IMPORT_DIRECTORY_OPERATION_ABORT transfer_id:%q}`
)

// form is a multipart body that holds none of its large files in memory.
type form struct {
	writer *multipart.Writer
	text   *bytes.Buffer
	pieces []io.Reader
	size   int64
}

func newForm(fields ...string) *form {
	text := new(bytes.Buffer)
	return (&form{writer: multipart.NewWriter(text), text: text}).fields(fields...)
}

func folderForm() *form { return newForm("name", "project", "target", "workspace") }

func (f *form) fields(pairs ...string) *form {
	for pair := range slices.Chunk(pairs, 2) {
		_ = f.writer.WriteField(pair[0], pair[1])
	}
	return f
}

func (f *form) file(path, content string) *form {
	part, _ := f.writer.CreateFormFile("files", path)
	_, _ = io.WriteString(part, content)
	return f.fields("paths", path)
}

func (f *form) zeros(path string, size int64) *form {
	_, _ = f.writer.CreateFormFile("files", path)
	f.pieces = append(f.pieces, strings.NewReader(f.text.String()), io.LimitReader(zeros{}, size))
	f.size += int64(f.text.Len()) + size
	f.text.Reset()
	return f.fields("paths", path)
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func (g *gateway) Upload(path string, f *form) *http.Request {
	g.t.Helper()
	must(g.t, f.writer.Close())
	r := g.Request(http.MethodPost, path, io.MultiReader(append(f.pieces, f.text)...),
		"Authorization", "Bearer "+gatewayToken, "Content-Type", f.writer.FormDataContentType())
	r.ContentLength = f.size + int64(f.text.Len())
	return r
}

// BeginSent is Begin, but returns only once the whole request has been written.
func (g *gateway) BeginSent(r *http.Request) <-chan response {
	sent := make(chan struct{})
	done := g.Begin(r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{
		WroteRequest: func(httptrace.WroteRequestInfo) { close(sent) },
	})))
	select {
	case <-sent:
	case <-time.After(patience):
		g.t.Fatal("gave up waiting for a request to be sent")
	}
	return done
}

func TestAttachmentsReachTheAgentAndItsAnswerComesBack(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk := g.Agent("desk")
	done := g.Begin(g.Upload(importFiles, newForm("workdir", " /w ").file("../notes/é.txt", "text").file("empty", "")))
	desk.Answer(desk.Expect(`upload_readable_files{workdir:"/w"
		files{file_name:"é.txt" mime_type:"application/octet-stream" content:"text"} files{file_name:"empty" content:""}}`),
		`upload_readable_files_resp{files{relative_path:"u/é.txt" absolute_path:"/w/u/é.txt" file_name:"é.txt" kind:"text" size_bytes:4}}`)
	(<-done).Has(`{"files":[{"relativePath":"u/é.txt","absolutePath":"/w/u/é.txt","fileName":"é.txt","kind":"text","sizeBytes":4}],"skipped":null}`)

	left, err := filepath.Glob(filepath.Join(filepath.Dir(g.Config.Database), "upload-*"))
	must(t, err)
	equal(t, "spool files left", left, nil)
}

func TestManyAttachmentsAreSplitByFile(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk := g.Agent("desk")
	done := g.Begin(g.Upload(importFiles, newForm("workdir", "/w").zeros("a", 5<<20).zeros("b", 4<<20).file("c", "c")))
	desk.Answer(desk.Expect(`upload_readable_files{files{file_name:"a"}}`), `upload_readable_files_resp{skipped:"a"}`)
	desk.Answer(desk.Expect(`upload_readable_files{files{file_name:"b"} files{file_name:"c" content:"c"}}`), `upload_readable_files_resp{files{file_name:"b"} skipped:"c"}`)
	(<-done).Has(`{"files":[{"fileName":"b"}],"skipped":["a","c"]}`)
}

// readAsDesktop reads one message below gorilla, which hides the size of frames.
func readAsDesktop(t *testing.T, conn io.Reader) *pb.AgentServerFrame {
	t.Helper()
	read := func(n uint64) []byte {
		data := make([]byte, n)
		_, err := io.ReadFull(conn, data)
		must(t, err)
		return data
	}
	var message []byte
	for final := false; !final; {
		head := read(2)
		size := uint64(head[1])
		switch final = head[0]&0x80 != 0; size {
		case 126:
			size = uint64(binary.BigEndian.Uint16(read(2)))
		case 127:
			size = binary.BigEndian.Uint64(read(8))
		}
		if size > 16<<20 {
			t.Fatalf("got a frame of %d bytes, want at most the 16 MiB that a desktop takes", size)
		}
		message = append(message, read(size)...)
	}
	frame := new(pb.AgentServerFrame)
	must(t, proto.Unmarshal(message, frame))
	return frame
}

func TestAttachmentOver16MiBGoesInFramesThatADesktopTakes(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	conn, _ := g.Upgrade(agentPath, nil)
	must(t, conn.SetReadDeadline(time.Now().Add(patience)))
	send := func(format string, args ...any) {
		frame, err := proto.Marshal(parse[*pb.AgentClientFrame](t, format, args...))
		must(t, err)
		must(t, conn.WriteMessage(websocket.BinaryMessage, frame))
	}
	send(`hello{protocol_version:2 agent_id:"desk" token:%q}`, gatewayToken)
	like(t, readAsDesktop(t, conn.NetConn()), `hello{ok:true}`)
	like(t, readAsDesktop(t, conn.NetConn()), `envelope{ping{}}`)

	done := g.Begin(g.Upload(importFiles, newForm("workdir", "/w").zeros("large", 17<<20)))
	request := readAsDesktop(t, conn.NetConn()).GetEnvelope()
	equal(t, "bytes", len(request.GetUploadReadableFiles().Files[0].Content), 17<<20)
	send(`envelope{request_id:%q upload_readable_files_resp{}}`, request.RequestId)
	(<-done).Has(`{"files":[]}`)
}

func TestDirectoryOf2000FilesArrivesWholeAndInOrder(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	want, f, total := map[string]string{}, folderForm(), 0
	for i := range 2000 {
		path, content := fmt.Sprintf("src/%d/file.txt", i), fmt.Sprint(i)
		// No chunk's worth, exactly one, and more than two.
		if size, special := map[int]int{0: 0, 1: 1 << 20, 2: 2<<20 + 1}[i]; special {
			content = strings.Repeat("0123456", size)[:size]
		}
		want[path], total = content, total+len(content)
		f.file(path, content)
	}
	steps := make(chan *pb.ImportDirectoryRequest, 4000)
	reply := parse[*pb.AgentEnvelope](t, `import_directory_resp{root_path:"/w/project" file_count:2000}`)
	g.Agent("desk").Serve(func(e *pb.GatewayEnvelope) *pb.AgentEnvelope {
		if e.GetImportDirectory() == nil {
			return nil
		}
		steps <- e.GetImportDirectory()
		return reply
	})
	g.Do(g.Upload(importDirectory, f)).Has(`{"rootPath":"/w/project","fileCount":2000,"skipped":null}`)

	start := like(t, <-steps, `operation:IMPORT_DIRECTORY_OPERATION_START name:"project" target:"workspace" total_files:2000 total_bytes:%d`, total)
	equal(t, "chunks and the commit", len(steps), 2002+1)
	got, open := map[string]string{}, ""
	for len(steps) > 1 {
		step := <-steps
		equal(t, "transfer", step.TransferId, start.TransferId)
		equal(t, "offset in "+step.RelativePath, step.Offset, uint64(len(open)))
		equal(t, "chunk is within 1 MiB", len(step.Chunk) <= 1<<20, true)
		if open += string(step.Chunk); step.FileComplete {
			got[step.RelativePath], open = open, ""
		}
	}
	like(t, <-steps, `operation:IMPORT_DIRECTORY_OPERATION_COMMIT transfer_id:%q`, start.TransferId)
	equal(t, "files", got, want)
}

func TestBadUploadIsRefusedBeforeTheAgentHearsOfIt(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk := g.Agent("desk")
	desk.Expect(`ping{}`)
	crowd := func(f *form) *form {
		for range 2001 {
			f.file("f", "")
		}
		return f
	}
	for _, c := range []struct {
		path    string
		form    *form
		status  int
		refusal string
	}{
		{"/api/files/import", newForm(), 400, "agent_id is required"},
		{"/api/files/import?agent_id=away", newForm(), 503, "agent offline"},
		{importFiles, newForm().file("a", ""), 400, "workdir is required"},
		{importFiles, newForm("workdir", "/w"), 400, "files is required"},
		{importFiles, newForm("workdir", "\xff").file("a", ""), 400, "file names and form fields must be UTF-8"},
		{importFiles, newForm("workdir", strings.Repeat("w", 4<<20)), 413, "the form's fields and file names exceed 4 MiB"},
		{importFiles, newForm("workdir", "/w").zeros("film", 60<<20+1), 413, "film is over the 60 MiB that one attachment may have"},
		{importFiles, crowd(newForm("workdir", "/w")), 413, "one upload can have at most 2000 files"},
		{importDirectory, newForm("target", "workspace").file("a", ""), 400, "name is required"},
		{importDirectory, newForm("name", "n", "target", "/etc").file("a", ""), 400, "target must be workspace or project-root"},
		{importDirectory, folderForm(), 400, "files is required"},
		{importDirectory, folderForm().file("a", "").fields("paths", "b"), 400, "paths must align with files"},
		{importDirectory, crowd(folderForm()), 413, "uploaded directory has too many files"},
	} {
		g.Do(g.Upload(c.path, c.form)).Fails(c.status, c.refusal)
	}
	g.API(http.MethodPost, importFiles, "not a form").Fails(http.StatusBadRequest, "invalid multipart form")
	cut := g.Upload(importDirectory, folderForm().zeros("a", 4096))
	cut.ContentLength -= 2048
	cut.Body = io.NopCloser(io.LimitReader(cut.Body, cut.ContentLength))
	g.Do(cut).Fails(http.StatusBadRequest, "invalid multipart form")
	desk.None(g.Viewer(), ``)
}

func TestOversizeUploadIs413WhetherOrNotItDeclaresItsLength(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Agent("desk")
	declared := g.Upload(importDirectory, folderForm().zeros("a", 208<<20))
	declared.Header.Set("Expect", "100-continue")
	g.Do(declared).Fails(http.StatusRequestEntityTooLarge, "uploaded directory is too large")

	undeclared := g.Upload(importFiles, newForm("workdir", "/w").zeros("a", 50<<20).zeros("b", 50<<20))
	undeclared.ContentLength = -1
	g.Do(undeclared).Fails(http.StatusRequestEntityTooLarge, "uploaded files are too large")
}

func TestAgentsFailureBecomesTheStatusAndAbortsTheTransfer(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk := g.Agent("desk")
	for _, c := range []struct {
		reply   string
		status  int
		message string
	}{
		{`error{code:409 message:"it exists"}`, 409, "it exists"},
		{`error{code:500 message:"disk full"}`, 502, "disk full"},
		{`pong{}`, 502, "unexpected agent response"},
	} {
		done := g.Begin(g.Upload(importDirectory, folderForm().file("a", "a").file("b", "b")))
		start := desk.Expect(startImport)
		desk.Answer(start, `import_directory_resp{}`)
		desk.Answer(desk.Expect(writeChunk), "%s", c.reply)
		desk.Answer(like(t, desk.Expect(`import_directory{}`), abortImport, start.GetImportDirectory().TransferId), `error{}`)
		(<-done).Fails(c.status, c.message)
	}

	done := g.Begin(g.Upload(importFiles, newForm("workdir", "/w").file("a", "a")))
	desk.Expect(`upload_readable_files{}`)
	desk.Drop()
	(<-done).Fails(http.StatusGatewayTimeout, "agent offline")
}

func TestUploadThatTheAgentIgnoresTimesOut(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.RequestTimeout = 50 * time.Millisecond }))
	g.Agent("desk")
	g.Do(g.Upload(importDirectory, folderForm().file("a", "a"))).Fails(http.StatusGatewayTimeout, "request timed out")
}

func TestSenderThatLeavesAbortsTheTransfer(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk := g.Agent("desk")
	// A form may go on after its last part, and net/http notices a sender leaving only once all of it is read.
	for _, epilogue := range []int64{0, 64 << 10} {
		ctx, leave := context.WithCancel(t.Context())
		r := g.Upload(importDirectory, folderForm().file("a", "a")).WithContext(ctx)
		r.Body, r.ContentLength = io.NopCloser(io.MultiReader(r.Body, io.LimitReader(zeros{}, epilogue))), r.ContentLength+epilogue
		done := g.Begin(r)
		start := desk.Expect(startImport)
		leave()
		<-done
		desk.Answer(desk.Expect(abortImport, start.GetImportDirectory().TransferId), `import_directory_resp{}`)
	}
}

func TestUploadThatCannotBeSpooledFailsWithTheCauseInTheLog(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a folder with open files cannot be moved")
	}
	g := startGateway(t)
	g.Agent("desk")
	data := filepath.Dir(g.Config.Database)
	must(t, os.Rename(data, data+".away"))
	r := g.Do(g.Upload(importFiles, newForm("workdir", "/w").file("a", "a")))
	must(t, os.Rename(data+".away", data))
	lacks(t, r.Is(http.StatusInternalServerError).Body, data)
	contains(t, g.Log(), "spool an upload")
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties sync.Pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Not parallel, since it weighs the process's heap.
func TestUploadsWaitOnDiskAndOnlyEightAtOnce(t *testing.T) {
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	const uploads, each = 8, 4 << 20
	before := liveHeap()
	var starts []*pb.GatewayEnvelope
	var results []<-chan response
	for range uploads {
		results = append(results, g.Begin(g.Upload(importDirectory, folderForm().zeros("a", each))))
		starts = append(starts, desk.Expect(startImport))
	}
	results = append(results, g.BeginSent(g.Upload(importDirectory, folderForm().file("ninth", ""))))
	if grown := liveHeap() - before; grown > uploads*each/4 {
		t.Fatalf("got %d KiB more heap for %d KiB of uploads, want under a quarter", grown>>10, uploads*each>>10)
	}
	desk.None(v, `import_directory{}`)

	desk.Serve(func(*pb.GatewayEnvelope) *pb.AgentEnvelope {
		return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ImportDirectoryResp{ImportDirectoryResp: &pb.ImportDirectoryResponse{}}}
	})
	for _, start := range starts {
		desk.Answer(start, `import_directory_resp{}`)
	}
	for _, done := range results {
		(<-done).Is(http.StatusOK)
	}
}

func TestAttachmentsShareOneMemoryBudget(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	large := g.Begin(g.Upload(importFiles, newForm("workdir", "/large").zeros("a", 60<<20)))
	held := desk.Expect(`upload_readable_files{workdir:"/large"}`).RequestId
	small := g.BeginSent(g.Upload(importFiles, newForm("workdir", "/small").file("b", "b")))
	// An upload that starts later and needs no budget shows that the small one has had its chance.
	later := g.Begin(g.Upload(importDirectory, folderForm().file("c", "c")))
	desk.Answer(desk.Expect(startImport), `error{code:409}`)
	desk.Answer(desk.Expect(`import_directory{}`), `error{}`)
	(<-later).Is(http.StatusConflict)
	desk.None(v, `upload_readable_files{}`)

	desk.Send(`request_id:%q upload_readable_files_resp{}`, held)
	desk.Answer(desk.Expect(`upload_readable_files{workdir:"/small"}`), `upload_readable_files_resp{}`)
	(<-large).Is(http.StatusOK)
	(<-small).Is(http.StatusOK)
}
