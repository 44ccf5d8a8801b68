package acptest

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// SessionsFile is a list, in the working directory, of ACP's SessionInfo, each with the "updates" that loading it replays.
const SessionsFile = "sessions.json"

// keep serves what only the modes Keeps and Configures have. A switch of mode is added to the session's memory.
func (a *agent) keep(method string, params json.RawMessage) (answer any, served bool) {
	if a.mode != Keeps && a.mode != Configures {
		return nil, false
	}
	var request struct{ SessionID, ModeID, Value string }
	var sessions []object
	stored, _ := os.ReadFile(SessionsFile)
	_, _ = json.Unmarshal(params, &request), json.Unmarshal(stored, &sessions)
	switch method {
	case sdk.AgentMethodInitialize:
		return object{"protocolVersion": 1, "agentCapabilities": object{"loadSession": true, "sessionCapabilities": object{"list": object{}}}}, true
	case sdk.AgentMethodSessionList:
		return object{"sessions": sessions}, true
	case sdk.AgentMethodSessionNew:
		id := "session-" + rand.Text()
		workdir, _ := os.Getwd()
		stored, _ = json.Marshal(append(sessions, object{"sessionId": id, "cwd": workdir}))
		_ = os.WriteFile(SessionsFile, stored, 0o600)
		return a.opened(id), true
	case sdk.AgentMethodSessionLoad:
		for _, session := range sessions {
			if updates, _ := session["updates"].([]any); session["sessionId"] == request.SessionID {
				for _, update := range updates {
					a.update(update)
				}
			}
		}
		return a.opened(request.SessionID), true
	case map[Mode]string{Keeps: sdk.AgentMethodSessionSetMode, Configures: sdk.AgentMethodSessionSetConfigOption}[a.mode]:
		memory, _ := os.ReadFile(request.SessionID)
		_ = os.WriteFile(request.SessionID, append(memory, "mode: "+request.ModeID+request.Value+"\n"...), 0o600)
		return object{}, true
	}
	return nil, false
}

func (a *agent) opened(id string) object {
	time.AfterFunc(10*time.Millisecond, func() {
		a.update(object{"sessionUpdate": "available_commands_update", "availableCommands": []object{{"name": "review", "description": "Look for\nbugs"}}})
	})
	if a.mode == Keeps {
		return object{"sessionId": id, "modes": object{"currentModeId": "ask", "availableModes": []object{{"id": "ask", "name": "Ask"}, {"id": "plan", "name": "Plan"}}}}
	}
	return object{"sessionId": id, "configOptions": []object{{
		"id": "m", "name": "Mode", "type": "select", "category": "mode", "currentValue": "ask",
		"options": []object{{"value": "ask", "name": "Ask"}, {"value": "plan", "name": "Plan"}},
	}}}
}
