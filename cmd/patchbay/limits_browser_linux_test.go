package main

import (
	"fmt"
	"strings"

	"github.com/patchbay/patchbay/proto/pb"
)

const (
	submit     = `chat_command{type:"chat.submit" request{`
	fileLink   = `agent_request{chat_file_open{source:"relative" `
	rootGrants = `agent_request{workspace_root_grants{action:"apply" `
	rewind     = `agent_request{checkpoint{action:"rewind" turn_seq:1 `
)

var browserLimits = []limit[attempt]{
	{"browser frames a second", "too many requests.*close 1008", func(a agent, address string) string {
		b := connectBrowser(a.t, address)
		b.pace.SetBurst(mib)
		b.pace.SetLimit(mib)
		first := tooFast(a.t, 200, 100, taken, func() string { return b.try(`status_get{}`) })
		for range 50 {
			b.send(`status_get{}`)
		}
		return first + b.end()
	}},
	{"relayed requests in flight", "too many concurrent", inFlight(`agent_request{fs_roots{}}`)},
	{"prepares in flight", "too many concurrent", inFlight(`chat_prepare{}`)},
	{"subscriptions", "at most 1024 conversations", counted(1024, `chat_subscribe{conversation_id:"c%d"}`)},
	{"watched folders of a link", "at most 128 folders", counted(128, `workspace_subscribe{workdir:"/%d"}`)},
	{"watched folders of an agent", "at most 512 folders", func(a agent, address string) string {
		a.answerAll(nil)
		return oneTooMany(a.t, 512, onManyLinks(a, address, `workspace_subscribe{workdir:"/%d"}`))
	}},
	{"watched path", "4096 bytes", sized(4096, `workspace_subscribe{workdir:"%s"}`, "x")},
	{"request id", "512 bytes", func(a agent, address string) string {
		return edge(a.t, 512, func(n int) string {
			b := connectBrowser(a.t, address)
			b.writeText(new(pb.WebClientFrame), `request_id:%q agent_list{}`, xs(n))
			return refusalIn(b.await(func(f *pb.WebServerFrame) bool { return f.GetAgentList() != nil || f.GetLocalError() != nil }))
		})
	}},
	{"fields of a browser message", "close 1009.*262144 fields", func(a agent, address string) string {
		b := connectBrowser(a.t, address)
		b.send(submit+`%s}}`, strings.Repeat("uploaded_files{}", 1<<18))
		return b.end()
	}},
	{"conversation id", "conversation_id.*512 bytes", sized(512, `chat_subscribe{conversation_id:"%s"}`, "x")},
	{"client request id", "client_request_id.*512 bytes", sized(512, submit+`message:"hi" client_request_id:"%s"}}`, "x")},
	{"prompt's workdir", "workdir.*32768 bytes", sized(32*kib, submit+`message:"hi" client_request_id:"k" workdir:"%s"}}`, "x")},
	{"prompt's files", "at most 256 files", sized(256, submit+`message:"hi" client_request_id:"k" %s}}`, `uploaded_files{file_name:"a" relative_path:"a"}`)},
	{"prompt as JSON", "4 MiB", func(a agent, address string) string {
		a.answerAll(nil)
		b := connectBrowser(a.t, address)
		b.must(b.try(submit+`client_request_id:"fits" message:%q}}`, strings.Repeat(`"`, 2*mib-kib)))
		return b.try(submit+`client_request_id:"over" message:%q}}`, strings.Repeat(`"`, 2*mib))
	}},
	{"linked file's conversation", "conversation is unavailable", sized(256, fileLink+`workdir:"w" path:"p" conversation_id:"%s"}}`, "x")},
	{"linked file's path", "too large", sized(32*kib, fileLink+`conversation_id:"c" workdir:"w" path:"%s"}}`, "x")},
	{"root grants", "too many workspace root grants", sized(64, rootGrants+`project_id:"p" project_path:"p" %s}}`, `grants{alias:"a" display_path:"d" access:"read"}`)},
	{"root grant's alias", "alias is invalid", sized(32, rootGrants+`project_id:"p" project_path:"p" grants{display_path:"d" access:"read" alias:"%s"}}}`, "x")},
	{"checkpoint's roots", "too many checkpoint authorized roots", sized(64, rewind+`conversation_id:"c" %s}}`, `authorized_roots:"r" `)},
	{"checkpoint's entries", "too many checkpoint expected entries", sized(10000, rewind+`conversation_id:"c" %s}}`, `expected{key:"k" current_hash:"h"}`)},
	{"checkpoint's key", "entry is invalid", sized(64*kib, rewind+`conversation_id:"c" expected{current_hash:"h" key:"%s"}}}`, "x")},
	{"reply to a browser", "more than the 24 MiB", func(a agent, address string) string {
		b := connectBrowser(a.t, address)
		answer := func(size int) string {
			b.send(`agent_request{history_get{}}`)
			a.answerHistory(xs(size))
			return b.reply()
		}
		b.must(answer(24*mib - kib))
		return answer(24 * mib)
	}},
	{"pushes that a browser does not read", "close 1013", func(a agent, address string) string {
		b := connectBrowser(a.t, address)
		for range 40 {
			a.tell(`history_sync{kind:"upsert" conversation{id:"c" title:%q}}`, xs(mib))
		}
		return b.end()
	}},
	{"cached terminal sessions", "^1024$", cached(1025, `terminal_event{kind:"created" session_id:"%d" session{id:"%[1]d" kind:"local" title:%q}}`, 1)},
	{"cached terminal session", "^0$", cached(1, `terminal_event{kind:"created" session_id:"%d" session{id:"%[1]d" kind:"local" title:%q}}`, 64*kib)},
	{"cached queues", "^256$", cached(257, `chat_queue_event{conversation_id:"%d" revision:1 snapshot_json:'{"items":[%q]}'}`, 1)},
	{"cached queues' bytes", "^3$", cached(5, `chat_queue_event{conversation_id:"%d" revision:1 snapshot_json:'{"items":[%q]}'}`, mib)},
}

// sized puts more and more of unit into a request.
func sized(most int, arm, unit string) attempt {
	return func(a agent, address string) string {
		a.answerAll(anyReply)
		b := connectBrowser(a.t, address)
		return edge(a.t, most, func(n int) string { return b.try(arm, strings.Repeat(unit, n)) })
	}
}

// counted repeats a request, with its number in it.
func counted(most int, arm string) attempt {
	return func(a agent, address string) string {
		a.answerAll(nil)
		b := connectBrowser(a.t, address)
		return oneTooMany(a.t, most, func(i int) string { return b.try(arm, i) })
	}
}

// onManyLinks spreads requests so that no link reaches a limit of its own.
func onManyLinks(a agent, address, arm string) func(int) string {
	var b *browser
	return func(i int) string {
		if i%125 == 0 {
			b = connectBrowser(a.t, address)
		}
		return b.try(arm, i)
	}
}

// inFlight leaves requests unanswered. Had one of the 16 been refused, that would be the first reply.
func inFlight(arm string) attempt {
	return func(a agent, address string) string {
		b, last := connectBrowser(a.t, address), ""
		for range 16 + 1 {
			last = b.send("%s", arm)
		}
		reply := b.await(func(f *pb.WebServerFrame) bool { return f.RequestId != "" })
		if reply.RequestId != last {
			return "an early reply to " + reply.RequestId
		}
		return refusalIn(reply)
	}
}

// cached counts what a new browser is told of the agent's pushes.
func cached(pushes int, envelope string, size int) attempt {
	return func(a agent, address string) string {
		a.tell(`settings_sync{settings_json:'{"remote":{"enableWebTerminal":true}}'}`)
		for i := range pushes {
			a.tell(envelope, i, xs(size))
		}
		a.settle()
		b, told := connectBrowser(a.t, address), 0
		// The agent's reply queues behind the snapshot.
		id := b.send(`agent_request{history_get{}}`)
		a.answerHistory("")
		b.await(func(f *pb.WebServerFrame) bool {
			if f.GetTerminalEvent() != nil || f.GetChatQueueEvent() != nil {
				told++
			}
			return f.RequestId == id
		})
		return fmt.Sprint(told)
	}
}
