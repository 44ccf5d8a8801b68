package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/proto/pb"
)

// askAgent waits for the agent "local", and returns the answer to each request as text.
func askAgent(t *testing.T, address string, requests ...string) (answers []string) {
	eventually(t, "the agent", func() bool {
		_, status := get(t, "http://"+address+"/api/status", token)
		return strings.Contains(status, `"chat_runtime_ready":true`)
	})
	socket, response, err := websocket.DefaultDialer.DialContext(t.Context(), "ws://"+address+"/ws/v2", nil)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	defer socket.Close()
	_ = socket.SetReadDeadline(time.Now().Add(patience))
	send := func(arm string) {
		frame := &pb.WebClientFrame{}
		if err := prototext.Unmarshal([]byte(`request_id:"r" agent_id:"local" `+arm), frame); err != nil {
			t.Fatal(err)
		}
		data, _ := proto.Marshal(frame)
		_ = socket.WriteMessage(websocket.BinaryMessage, data) // the read reports a failure
	}
	send(`hello{protocol_version:2 token:"` + token + `"}`)
	for _, request := range requests {
		send("agent_request{" + request + "}")
		answer := &pb.WebServerFrame{}
		for answer.GetAgentResponse() == nil {
			if _, data, err := socket.ReadMessage(); err != nil || proto.Unmarshal(data, answer) != nil {
				t.Fatalf("no answer to %s: %v", request, err)
			}
		}
		answers = append(answers, answer.GetAgentResponse().GetSettingsGetResp().GetSettingsJson()+answer.GetAgentResponse().GetError().GetMessage())
	}
	return answers
}

func TestGatesAreOpenForUpAndShutForARemoteAgent(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{"up": "Git Terminal Tunnels ", "up --allow none": "", "agent": "", "agent --allow terminal,git": "Git Terminal "} {
		t.Run(line, func(t *testing.T) {
			home := t.TempDir()
			tokenFile := filepath.Join(home, "token.txt")
			if err := os.WriteFile(tokenFile, []byte(token), 0o600); err != nil {
				t.Fatal(err)
			}
			args := append(strings.Fields(line), "--token-file", tokenFile, "--agent-id", "local")
			var address string
			if args[0] == "up" {
				address = launch(t, home, nil, append(args, "--http-addr", anyPort, home)...).address()
			} else {
				address = launch(t, home, nil, "serve", "--token", token, "--http-addr", anyPort).address()
				launch(t, home, nil, append(args, "--gateway", "http://"+address, home)...)
			}
			// The root is the home folder, which holds the token's file and every database.
			reads := []string{`settings_get{}`, `fs_read_editable_text{path:"token.txt"}`}
			_ = filepath.WalkDir(home, func(path string, _ os.DirEntry, _ error) error {
				if strings.HasSuffix(path, ".db") {
					reads = append(reads, `fs_read_editable_text{path:"`+strings.TrimPrefix(path, home+"/")+`"}`)
				}
				return nil
			})
			answers, got := askAgent(t, address, reads...), ""
			for _, gate := range []string{"Git", "SshTerminal", "Terminal", "Tunnels"} {
				if strings.Contains(answers[0], `"enableWeb`+gate+`":true`) {
					got += gate + " "
				}
			}
			if got != want || strings.Count(strings.Join(answers, ""), "outside Patchbay's data") != len(reads)-1 || len(reads) < 4 {
				t.Errorf("got the gates %q and %q, want %q and each of %v refused", got, answers[1:], want, reads[1:])
			}
		})
	}
}

func TestAnUnknownGateStopsTheStart(t *testing.T) {
	t.Parallel()
	p := launch(t, t.TempDir(), []string{"PATCHBAY_ALLOW=git,shell"}, "up", "--http-addr", anyPort)
	if p.exitCode() != 1 || !strings.Contains(p.text(), "PATCHBAY_ALLOW") || !strings.Contains(p.text(), `"shell"`) {
		t.Errorf("got exit code %d and %q, want the variable and the word named", p.exitCode(), p.text())
	}
}
