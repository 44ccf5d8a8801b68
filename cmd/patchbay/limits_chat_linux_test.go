package main

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/patchbay/patchbay/proto/pb"
)

const waiting = submit + `wait_seconds:600 `

var chatLimits = []limit[attempt]{
	{"waiting prompts of a conversation", "more than 256 prompts", func(a agent, address string) string {
		return oneTooMany(a.t, 256, onManyLinks(a.leave(address), address, waiting+`conversation_id:"c" client_request_id:"%d" message:"hi"}}`))
	}},
	{"conversations with waiting prompts", "10000 conversations", func(a agent, address string) string {
		return oneTooMany(a.t, 10000, onManyLinks(a.leave(address), address, waiting+`conversation_id:"c%d" client_request_id:"%[1]d" message:"hi"}}`))
	}},
	{"bytes of waiting prompts", "256 MiB", fillDesk(`message:"%s"`)},
	{"bytes of waiting prompts' files", "256 MiB", fillDesk(`uploaded_files{relative_path:"a" absolute_path:"/a" kind:"text" file_name:"%s"}`)},
	{"bytes of waiting prompts' models", "256 MiB", fillDesk(`message:"hi" selected_model{custom_provider_id:"p" provider_type:"codex" model:"%s"}`)},
	{"a prompt's wait", "86400", func(a agent, address string) string {
		b := connectBrowser(a.leave(address).t, address)
		return edge(a.t, 86400, func(n int) string { return b.try(submit+`wait_seconds:%d client_request_id:"%[1]d" message:"hi"}}`, n) })
	}},
	{"pieces of a record", "1 to 2080 fragments", func(a agent, _ string) string {
		a.tell(`chat_ingress_fragment{run_id:"run" conversation_id:"c" source_seq:1 fragment_count:2081 encoded_record_chunk:"x" encoded_record_bytes:9999 sha256:%q}`, strings.Repeat("0", 64))
		return a.serveUntil(isAck).GetChatIngressAck().GetErrorMessage()
	}},
	{"events in a window", "^reset true, 4096 events", func(a agent, address string) string {
		a.count("run", 0)
		a.emit("run", 1, strings.Fields(numbered(4000, `{"type":"token","text":"%d"}`, " "))...)
		a.emit("run", 4001, strings.Fields(numbered(200, `{"type":"token","text":"%d"}`, " "))...)
		tail := connectBrowser(a.t, address).ask(`chat_subscribe{conversation_id:"c" after_seq:1}`).GetChatSubscribed()
		return fmt.Sprintf("reset %v, %d events", tail.GetReset_(), len(tail.GetEventsJson()))
	}},
	{"nesting of an event", "REJECTED", func(a agent, _ string) string {
		a.count("run", 0)
		return a.emit("run", 1, `{"type":"token","deep":`+strings.Repeat("[", mib)+strings.Repeat("]", mib)+"}")
	}},
	{"events that a viewer does not read", "^c$", func(a agent, address string) string {
		b := connectBrowser(a.t, address)
		b.must(b.try(`chat_subscribe{conversation_id:"c"}`))
		a.padding = mib
		a.count("run", 20)
		return b.await(func(f *pb.WebServerFrame) bool {
			return f.GetChatSubscriptionReset() != nil || f.GetChatEvent().GetSeq() > 20
		}).GetChatSubscriptionReset().GetConversationId()
	}},
	{"tool's output in an event", `"x{200}[^x]`, shown("tool_result", func(a agent) {
		a.emit("run", 1, `{"type":"tool_result","id":"call","content":"`+xs(mib)+`"}`)
	})},
	{"shown projection", `"history_required":true`, shown("run_content_snapshot", func(a agent) { a.finish("run", 1, xs(4*mib)) })},
	{"tool status", "^1024$", func(a agent, address string) string {
		a.count("run", 0)
		a.emit("run", 1, `{"type":"tool_status","status":"`+xs(mib)+`"}`)
		return fmt.Sprint(len(connectBrowser(a.t, address).ask(`chat_subscribe{conversation_id:"c"}`).GetChatSubscribed().GetActivity().GetToolStatus()))
	}},
	{"message of a run's end", "^65536 in the event, 240 in the inbox$", func(a agent, address string) string {
		event := shown("run_finished", func(a agent) {
			end := checkpoints(2, 2)(1).GetCheckpoint()
			a.tell(`chat_ingress_batch{run_id:"run" conversation_id:"c" first_seq:1 records{terminal{revision:1 state:"failed" content_complete:true
				compressed_projection:%q uncompressed_bytes:2 sha256:%q error_message:%q}}}`, end.CompressedProjection, end.Sha256, xs(mib))
			a.verdict()
		})(a, address)
		return fmt.Sprintf("%d in the event, %d in the inbox", strings.Count(event, "x"), strings.Count(inbox(a, address)[0].Message, "x"))
	}},
	{"ended runs in the inbox", "^100$", func(a agent, address string) string {
		for i := range 101 {
			a.conversation = fmt.Sprint("c", i)
			a.count(a.conversation, 0)
			a.finish(a.conversation, 1, "done")
		}
		return fmt.Sprint(len(inbox(a, address)))
	}},
	{"title in the inbox", "^160$", func(a agent, address string) string {
		a.must(connectBrowser(a.leave(address).t, address).try(waiting+`client_request_id:"k" message:%q}}`, xs(mib)))
		return fmt.Sprint(strings.Count(inbox(a, address)[0].Title, "x"))
	}},
	{"calls that wait in the inbox", "^32, named in 200 bytes$", func(a agent, address string) string {
		a.count("run", 0)
		a.emit("run", 1, strings.Fields(numbered(33, `{"type":"tool_call","id":"%d","name":"`+xs(201)+`","arguments":{"__toolApprovalPending":true}}`, " "))...)
		asks := inbox(a, address)[0].Asks
		return fmt.Sprintf("%d, named in %d bytes", len(asks), len(append(asks, nil)[0].GetTool()))
	}},
}

// fillDesk has 3 MiB in each prompt. The one that crosses the limit is still taken.
func fillDesk(fields string) attempt {
	return func(a agent, address string) string {
		arm := waiting + `conversation_id:"c%d" client_request_id:"%[1]d" ` + fmt.Sprintf(fields, xs(3*mib)) + "}}"
		return oneTooMany(a.t, 256/3+1, onManyLinks(a.leave(address), address, arm))
	}
}

// leave takes the agent offline.
func (a agent) leave(address string) agent {
	a.Close()
	eventually(a.t, "the agent to be offline", func() bool {
		_, status := get(a.t, "http://"+address+"/api/status", token)
		return !strings.Contains(status, `"online":true`)
	})
	return a
}

// emit sends events as one batch, and returns the verdict.
func (a agent) emit(runID string, firstSeq uint64, events ...string) string {
	batch := &pb.ChatIngressBatch{RunId: runID, ConversationId: a.conversation, FirstSeq: firstSeq}
	for _, event := range events {
		batch.Records = append(batch.Records, &pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Delta{Delta: &pb.ChatIngressDelta{EventJson: event}}})
	}
	a.send(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ChatIngressBatch{ChatIngressBatch: batch}})
	return a.verdict()
}

// shown returns the event of a kind that a viewer gets of a run.
func shown(kind string, act func(agent)) attempt {
	return func(a agent, address string) string {
		b := connectBrowser(a.t, address)
		b.must(b.try(`chat_subscribe{conversation_id:"c"}`))
		a.count("run", 0)
		act(a)
		return string(b.await(func(f *pb.WebServerFrame) bool {
			return bytes.Contains(f.GetChatEvent().GetPayloadJson(), []byte(`"type":"`+kind+`"`))
		}).GetChatEvent().PayloadJson)
	}
}

func inbox(a agent, address string) []*pb.InboxEntry {
	entries := connectBrowser(a.t, address).ask(`inbox_watch{}`).GetInboxListing().GetEntries()
	if len(entries) == 0 {
		a.t.Fatal("the inbox is empty")
	}
	return entries
}
