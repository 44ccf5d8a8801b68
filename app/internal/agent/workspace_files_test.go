//go:build unix

package agent_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/repos"
	"github.com/patchbay/patchbay/proto/pb"
)

func TestASaveKeepsTheFormAndLosesToAnEarlierChange(t *testing.T) {
	g, m := setUp(t)
	m.start()
	writeFile(t, m.in("a.txt"), "\uFEFFone\r\n")
	read := g.request(`fs_read_editable_text{path:"a.txt"}`).GetFsReadEditableTextResp()
	save := func(content string) *pb.AgentEnvelope {
		return g.request(`fs_write_text{path:"a.txt" mode:"rewrite" content:%q expected_content_hash:%q has_expected_content_hash:true has_expected_mtime_ms:true}`,
			content, read.GetContentHash())
	}
	equal(t, save("one\ntwo\n").GetFsWriteTextResp().GetTotalLines(), 2)
	refusedWith(t, save("stale\n"), 409, "File changed since the last full Read.")
	refusedWith(t, g.request(`fs_write_text{path:"a.txt" mode:"rewrite"}`), 409, "requires a full-file Read first")
	saved, _ := os.ReadFile(m.in("a.txt"))
	equal(t, string(saved), "\uFEFFone\r\ntwo\r\n")
}

func TestFilesThatCannotBeShownGetAMessage(t *testing.T) {
	g, m := setUp(t)
	m.start()
	for name, content := range map[string]string{"a.png": samplePNG, "latin.txt": "caf\xe9", "big.txt": strings.Repeat("x", files.MaxTextBytes+1)} {
		writeFile(t, m.in(name), content)
	}
	read := func(path string) *pb.AgentEnvelope { return g.request(`fs_read_editable_text{path:%q}`, path) }
	refusedWith(t, read("a.png"), 400, "binary")
	refusedWith(t, read("latin.txt"), 400, "UTF-8")
	refusedWith(t, read("big.txt"), 413, "the limit is 3 MiB")
	refusedWith(t, read("../a.txt"), 400, "inside the workspace")
	refusedWith(t, g.request(`fs_list{workdir:%q}`, m.in("..")), 400, "Choose a folder")
	equal(t, g.request(`fs_read_workspace_image{path:"a.png"}`).GetFsReadWorkspaceImageResp().GetMimeType(), "image/png")
}

func TestAFolderIsMadeChosenAndSearched(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	m.start()
	folder := g.request(`fs_create_project_folder{parent:%q name:" my shop "}`, m.in("")).GetFsCreateProjectFolderResp().GetPath()
	listed := g.request(`fs_list_dirs{path:%q}`, g.request(`fs_roots{}`).GetFsRootsResp().GetRoots()[0].GetPath()).GetFsListDirsResp().GetEntries()
	equal(t, []any{len(listed), listed[0].GetPath(), folder}, []any{1, m.in("my shop"), m.in("my shop")})

	conversation := g.chat("r1", "", "say hi").conversation
	refusedWith(t, g.request(`history_set_cwd{conversation_id:%q cwd:%q}`, conversation, m.config.DataDir), 400, "outside Patchbay's data")
	g.request(`history_set_cwd{conversation_id:%q cwd:%q}`, conversation, folder+"/")
	g.chat("r2", conversation, "sh : >Cart.go")
	writeFile(t, m.in("my shop/node_modules/cart.js"), "")
	found := g.request(`file_mention_list{workdir:%q query:"cart"}`, folder).GetFileMentionListResp().GetEntries()
	equal(t, []any{len(found), found[0].GetPath()}, []any{1, "Cart.go"})
}

func TestUpServesNeitherItsAgentsDataNorItsGateways(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	writeFile(t, filepath.Join(l.root, "mine"), "")
	kept, _ := filepath.Glob(filepath.Join(l.root, "gateway*"))
	equal(t, len(kept) >= 2, true)
	for _, path := range append(kept, "data/agent.db") {
		refusedWith(t, l.request(`fs_read_editable_text{path:%q}`, strings.TrimPrefix(path, l.root+"/")), 403, "Patchbay's data")
	}
	listed := l.request(`fs_list{show_hidden:true}`).GetFsListResp().GetEntries()
	equal(t, []any{len(listed), listed[0].GetPath()}, []any{1, "mine"})
}

func (l *lab) git(action, args string) (result repos.Outcome) {
	l.t.Helper()
	reply := l.request(`git_request{workdir:%q action:%q args_json:%q}`, l.root, action, args)
	into := map[bool]any{false: &result, true: &result.State}[action == "status"]
	equal(l.t, reply.GetError(), nil)
	equal(l.t, json.Unmarshal([]byte(reply.GetGitResponse().GetResultJson()), into), nil)
	return result
}

func TestAChangeIsAnnouncedAndCommitted(t *testing.T) {
	provide(t, "git")
	t.Setenv("SIGN_IN", "#token="+token)
	l := startLab(t)
	equal(t, l.git("status", "").State.Status, repos.NotRepository)
	equal(t, l.git("init", `{"userName":"Ada","userEmail":"ada@example.com"}`).OK, true)
	hook := filepath.Join(l.root, ".git/hooks/pre-commit")
	equal(t, errors.Join(os.MkdirAll(filepath.Dir(hook), 0o700), os.WriteFile(hook, []byte("#!/bin/sh\necho \"<$SIGN_IN>\""), 0o700)), nil)
	activity := func(wanted func(*pb.WorkspaceActivityEvent) bool) *pb.WorkspaceActivityEvent {
		return l.sees(func(f *pb.WebServerFrame) bool { return wanted(f.GetWorkspaceActivity()) }).GetWorkspaceActivity()
	}
	l.ask(`workspace_subscribe{workdir:%q}`, l.root)
	first := activity((*pb.WorkspaceActivityEvent).GetTruncated)

	writeFile(t, filepath.Join(l.root, "a é.txt"), "one\n")
	second := activity(func(a *pb.WorkspaceActivityEvent) bool { return slices.Contains(a.GetChangedPaths(), "a é.txt") })
	equal(t, fmt.Sprint(second.GetChangedPaths(), second.GetFs(), second.GetGit(), second.GetRevision() > first.GetRevision()), "[a é.txt] true true true")

	equal(t, l.git("stage_all", "").State.Dirty, repos.Counts{Staged: 1})
	committed := l.git("commit", `{"message":"first"}`)
	equal(t, []any{committed.OK, committed.Stderr, committed.State.Dirty}, []any{true, "<>", repos.Counts{}})
	activity(func(a *pb.WorkspaceActivityEvent) bool { return a.GetGit() && !a.GetFs() })
}

func TestAMissingGitIsAStateThatAPanelCanShow(t *testing.T) {
	g, m := setUp(t)
	m.start()
	for _, action := range []string{"status", "branches", "log"} {
		contains(t, g.request(`git_request{action:%q}`, action).GetGitResponse().GetResultJson(), `"status":"error","error":"git is not installed`, true)
	}
	refusedWith(t, g.request(`git_request{action:"diff"}`), 501, "git is not installed")
}
