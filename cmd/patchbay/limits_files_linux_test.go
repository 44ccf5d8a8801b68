package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/patchbay/patchbay/adapters/openai/openaitest"
	"github.com/patchbay/patchbay/proto/pb"
)

const pngHead = "\x89PNG\r\n\x1a\n"

var fileLimits = []limit[errand]{
	{"text that is read", "3 MiB", func(m *machine) string {
		return edge(m.t, 3*mib, func(n int) string {
			m.put("a.txt", xs(n))
			return m.attempt(`fs_read_editable_text{path:"a.txt"}`)
		})
	}},
	{"text past the cap", "3 MiB", func(m *machine) string {
		m.putSparse("a.txt", "text", 2048*mib)
		return m.attempt(`fs_read_editable_text{path:"a.txt"}`)
	}},
	{"text that is saved", "3 MiB", func(m *machine) string {
		return edge(m.t, 3*mib, func(n int) string {
			return m.attempt(`fs_write_text{path:"%d.txt" mode:"rewrite" content:%q}`, n, xs(n))
		})
	}},
	{"preview", "16 MiB", func(m *machine) string {
		return edge(m.t, 16*mib, func(n int) string {
			m.putSparse("a.png", pngHead, int64(n))
			return m.attempt(`fs_read_workspace_image{path:"a.png"}`)
		})
	}},
	{"name in a path", "each name in it 255", sizedText(255, `fs_create_dir{path:%q}`, "%s")},
	{"path", "^404 .*; 400 .*at most 4096 bytes", func(m *machine) string {
		path := strings.Repeat("a/", 2047)
		return m.attempt(`fs_delete{path:%q}`, path+"bb")[:4] + "; " + m.attempt(`fs_delete{path:%q}`, path+"bbb")
	}},
	{"entries looked at, and in a reply", "^10000 of 200000, and more: true$", func(m *machine) string {
		m.fill(".", 200001)
		list := m.request(`fs_list{depth:1 max_results:10001}`).GetFsListResp()
		return fmt.Sprintf("%d of %d, and more: %v", len(list.GetEntries()), list.GetTotal(), list.GetHasMore())
	}},
	{"depth of a listing", "^64$", func(m *machine) string {
		m.put(strings.Repeat("a/", 70)+"deep", "")
		return fmt.Sprint(m.request(`fs_list{depth:100}`).GetFsListResp().GetTotal())
	}},
	{"ignore file", "^late$", func(m *machine) (found string) {
		m.putSparse(".gitignore", "#"+xs(256*kib-8)+"\nearly\nlate\n", 2048*mib)
		m.put("early", "")
		m.put("late", "")
		for _, entry := range m.request(`fs_list{show_hidden:false}`).GetFsListResp().GetEntries() {
			found += entry.Path
		}
		return found
	}},
	{"changed paths", "^64$", func(m *machine) string {
		m.must(m.try(`workspace_subscribe{workdir:%q}`, m.root))
		// Nothing tells when the watch has begun, so files are made until one report is full.
		done := make(chan struct{})
		var writing sync.WaitGroup
		defer writing.Wait()
		defer close(done)
		writing.Go(func() {
			for i, pace := 0, time.Tick(time.Millisecond); ; i++ {
				select {
				case <-pace:
					_ = os.WriteFile(fmt.Sprint(m.root, "/", i), nil, 0o600)
				case <-done:
					return
				}
			}
		})
		return fmt.Sprint(len(m.await(func(f *pb.WebServerFrame) bool {
			return f.GetWorkspaceActivity().GetTruncated() && len(f.GetWorkspaceActivity().GetChangedPaths()) > 0
		}).GetWorkspaceActivity().ChangedPaths))
	}},
	{"watched workspaces", "limit=32", func(m *machine) string {
		for i := range 33 {
			m.must(m.try(`workspace_subscribe{workdir:%q}`, filepath.Dir(m.put(fmt.Sprint(i, "/a"), ""))))
		}
		return m.agent.await(`more folders than the agent watches(.*)`)[0]
	}},
	{"uploaded file", "skipped: it is over 32 MiB", func(m *machine) string {
		return edge(m.t, 32*mib, func(n int) string {
			_, answer := m.upload("a.txt", xs(n))
			return answer
		})
	}},
	{"uploaded file's name", `^x{116}\.txt$`, func(m *machine) string {
		path, answer := m.upload(xs(117)+".txt", "text")
		m.must(answer)
		return filepath.Base(path)
	}},
	{"all uploads", "2 GiB of uploads", func(m *machine) string {
		m.putSparse(m.data+"/uploads/old.txt", "", 2048*mib-4)
		return oneTooMany(m.t, 1, func(int) string {
			_, answer := m.upload("a.txt", "text")
			return answer
		})
	}},
	{"files in a message", "at most 20 attachments", func(m *machine) string {
		var files []string
		for i := range 20 + 1 {
			files = append(files, m.attachment(fmt.Sprint(i, ".txt"), "text"))
		}
		return edge(m.t, 20, func(n int) string { return m.begin("c", "say hi", strings.Join(files[:n], "")) })
	}},
	{"text for an endpoint", "a.txt.*256 KiB", sizedAttachment("a.txt", "", 256*kib)},
	{"image for an endpoint", "a.png.*5 MiB", sizedAttachment("a.png", pngHead, 5*mib)},
	{"earlier attachments for an endpoint", "^4 texts, 4 images$", func(m *machine) string {
		requests := m.recordingEndpoint()
		var last string
		for range 5 {
			m.must(m.begin("c", "hi", onEndpoint+m.attachment("a.txt", zs(256*kib))+m.attachment("a.png", pngHead+xs(5*mib-len(pngHead)))))
			last = <-requests
		}
		return fmt.Sprintf("%d texts, %d images", strings.Count(last, "~")/(256*kib), strings.Count(last, "data:image/png"))
	}},
}

func (m *machine) upload(name, content string) (path, answer string) {
	status, text := upload(m.link, m.address, m.root, formPart("files", name)+content+"\r\n")
	if status != http.StatusOK {
		return "", answerOf(status, text)
	}
	if files := decode[struct {
		Files []struct{ AbsolutePath string }
	}](m.t, text).Files; len(files) > 0 {
		return files[0].AbsolutePath, taken
	}
	return "", text
}

// attachment returns the field that adds a new upload to a prompt.
func (m *machine) attachment(name, content string) string {
	path, answer := m.upload(name, content)
	m.must(answer)
	return fmt.Sprintf(`uploaded_files{absolute_path:%q relative_path:%q file_name:%[2]q kind:"text"}`, path, name)
}

// recordingEndpoint takes any content, and gives each request's body.
func (m *machine) recordingEndpoint() <-chan string {
	requests := make(chan string, 2)
	m.endpoint(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- string(body)
		r.Body = io.NopCloser(strings.NewReader(`{"messages":[{"content":"say ok"}]}`))
		openaitest.Handler(nil).ServeHTTP(w, r)
	}))
	return requests
}

func sizedAttachment(name, head string, most int) errand {
	return func(m *machine) string {
		m.recordingEndpoint()
		return edge(m.t, most, func(n int) string {
			return m.begin(fmt.Sprint(n), "hi", onEndpoint+m.attachment(name, head+xs(n-len(head))))
		})
	}
}
