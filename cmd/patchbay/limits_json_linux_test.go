package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"github.com/patchbay/patchbay/proto/pb"
)

const connectParams = `{"minProtocol":4,"maxProtocol":4,"scopes":["operator.admin"],"caps":["tool-events"],"auth":{"token":"` + token + `"}}`

var scriptLimits = []limit[attempt]{
	{"JSON connections", "503 too many json", func(a agent, address string) string {
		for range 128 {
			connectRaw(a, address)
		}
		_, answer := open(a.t, address+"/ws/openclaw")
		return answer
	}},
	{"JSON handshake", "close 1009", func(a agent, address string) string {
		return edge(a.t, 64*kib, func(n int) string {
			r, frame := rawScript{dial(a.t, "ws://"+address+"/ws/openclaw"), newPace()}, `{"type":"req","id":"1","method":"connect","params":`+connectParams+"}"
			_ = r.WriteMessage(websocket.TextMessage, []byte(frame+strings.Repeat(" ", n-len(frame))))
			return r.reply().refusal()
		})
	}},
	{"JSON frames a second", "too many requests.*close 1008", func(a agent, address string) string {
		r := connectRaw(a, address)
		r.pace = rate.NewLimiter(rate.Inf, 0)
		first := tooFast(a.t, 200-1, 100, taken, func() string { return r.try("models.list", "{}") })
		for range 50 {
			r.send("r", "models.list", "{}")
		}
		return first + r.end()
	}},
	{"JSON request id", "512 bytes", func(a agent, address string) string {
		r := connectRaw(a, address)
		return edge(a.t, 512, func(n int) string {
			r.send(xs(n), "models.list", "{}")
			return r.reply().refusal()
		})
	}},
	{"JSON session key", "512 bytes", sizedParam(512, "sessions.messages.subscribe", `{"key":"%s"}`)},
	{"JSON idempotency key", "512 bytes", sizedParam(512, "chat.send", `{"sessionKey":"c","message":"hi","idempotencyKey":"%s"}`)},
	{"JSON requests in flight", "^32 .*too many", func(a agent, address string) string {
		r := connectRaw(a, address)
		for i := range 32 + 1 {
			r.send(fmt.Sprint(i), "chat.history", `{"sessionKey":"c%d"}`, i)
		}
		reply := r.reply()
		return reply.ID + " " + reply.refusal()
	}},
	{"JSON subscriptions", "at most 1024 sessions", func(a agent, address string) string {
		r := connectRaw(a, address)
		return oneTooMany(a.t, 1024, func(i int) string { return r.try("sessions.messages.subscribe", `{"key":"c%d"}`, i) })
	}},
	{"JSON awaited runs", "at most 1024 runs", func(a agent, address string) string {
		// The agent queues each prompt, so that none ends.
		go a.serveUntil(func(e *pb.GatewayEnvelope) bool {
			if request := e.GetChatCommand().GetRequest(); request != nil {
				a.tell(`request_id:%q chat_control{type:"queued_in_gui" conversation_id:%q}`, e.RequestId, request.ConversationId)
			} else {
				a.tell(`request_id:%q history_get_resp{}`, e.GetRequestId())
			}
			return false
		})
		r := connectRaw(a, address)
		return oneTooMany(a.t, 1024, func(i int) string {
			return r.try("agent", `{"sessionKey":"c%d","message":"hi","idempotencyKey":"k%[1]d"}`, i)
		})
	}},
	{"JSON aliases", "10000 named sessions", func(a agent, address string) string {
		a.answerAll(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_Error{Error: &pb.ErrorResponse{Code: 404, Message: "conversation not found"}}})
		var r rawScript
		return oneTooMany(a.t, 10000, func(i int) string {
			if i%125 == 0 {
				r = connectRaw(a, address)
			}
			return r.try("sessions.patch", `{"key":"alias-%d","verboseLevel":"on"}`, i)
		})
	}},
	{"JSON history's messages", "from 1 to 1000", func(a agent, address string) string {
		a.answerAll(anyReply)
		r := connectRaw(a, address)
		return edge(a.t, 1000, func(n int) string { return r.try("chat.history", `{"sessionKey":"c","limit":%d}`, n) })
	}},
	{"JSON history's bytes", "^5 messages$", func(a agent, address string) string {
		r := connectRaw(a, address)
		r.send("r", "chat.history", `{"sessionKey":"c"}`)
		a.answerHistory("[" + numbered(60, `{"role":"user","content":"%d`+xs(mib)+`"}`, ",") + "]")
		return fmt.Sprint(bytes.Count(r.reply().Payload, []byte(`"role"`)), " messages")
	}},
	{"JSON sessions in a page", `^1000 of 10000$`, func(a agent, address string) string {
		go a.serveUntil(func(e *pb.GatewayEnvelope) bool {
			if list := e.GetHistoryList(); list != nil {
				a.tell(`request_id:%q history_list_resp{total_count:1000000 %s}`, e.RequestId, numbered(int(list.PageSize), fmt.Sprintf(`conversations{id:"%d-%%d"}`, list.Page), ""))
			}
			return false
		})
		r := connectRaw(a, address)
		r.send("r", "sessions.list", `{"limit":1001}`)
		var page struct {
			Sessions   []struct{}
			TotalCount int
		}
		must(a.t, json.Unmarshal(r.reply().Payload, &page))
		return fmt.Sprint(len(page.Sessions), " of ", page.TotalCount)
	}},
	{"JSON text of a run", "^500000$", func(a agent, address string) string {
		r := connectRaw(a, address)
		a.count("run", 0)
		a.emit("run", 1, `{"type":"token","text":"`+strings.Repeat("Z", mib)+`"}`)
		var delta struct{ DeltaText string }
		must(a.t, json.Unmarshal(r.next(func(f rawFrame) bool { return f.Event == "chat" }).Payload, &delta))
		return fmt.Sprint(len(delta.DeltaText))
	}},
	{"JSON client that does not read", "close 1008.*slow consumer|close 1006|EOF", func(a agent, address string) string {
		r := connectRaw(a, address)
		// Text is spared a slow client, but the end of a run is not.
		for i := range 70 {
			a.count(fmt.Sprint(i), 0)
			a.emit(fmt.Sprint(i), 1, `{"type":"token","text":"`+xs(400*kib)+`"}`)
			a.finish(fmt.Sprint(i), 2, xs(400*kib))
		}
		return r.end()
	}},
}

// rawScript is a client of the JSON link that can send what jsonclient would not.
type rawScript struct {
	link
	pace *rate.Limiter
}

type rawFrame struct {
	Type, ID, Event string
	Payload         json.RawMessage
	Error           struct{ Message string }
}

func (f rawFrame) refusal() string { return cmp.Or(f.Error.Message, taken) }

func connectRaw(a agent, address string) rawScript {
	r := rawScript{dial(a.t, "ws://"+address+"/ws/openclaw"), newPace()}
	r.must(r.try("connect", connectParams))
	return r
}

func (r rawScript) send(id, method, params string, args ...any) {
	_ = r.pace.Wait(r.t.Context())
	_ = r.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `{"type":"req","id":%q,"method":%q,"params":%s}`, id, method, fmt.Sprintf(params, args...)))
}

// next gives the end of the link as a frame with an error.
func (r rawScript) next(wanted func(rawFrame) bool) rawFrame {
	_ = r.SetReadDeadline(time.Now().Add(patience))
	for {
		var frame rawFrame
		if err := r.ReadJSON(&frame); err != nil {
			frame.Error.Message = err.Error()
			return frame
		} else if wanted(frame) {
			return frame
		}
	}
}

func (r rawScript) reply() rawFrame { return r.next(func(f rawFrame) bool { return f.Type == "res" }) }

func (r rawScript) try(method, params string, args ...any) string {
	r.send("r", method, params, args...)
	return r.reply().refusal()
}

func sizedParam(most int, method, params string) attempt {
	return func(a agent, address string) string {
		a.answerAll(anyReply)
		r := connectRaw(a, address)
		return edge(a.t, most, func(n int) string { return r.try(method, params, xs(n)) })
	}
}
