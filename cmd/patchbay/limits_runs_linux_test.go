package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/patchbay/patchbay/proto/pb"
)

var runLimits = []limit[errand]{
	{"runs at once", "already running 16", func(m *machine) string {
		answer := oneTooMany(m.t, 16, func(i int) string { return m.begin(fmt.Sprint(i), "hang", "", running) })
		m.must(m.try(`chat_command{type:"chat.cancel" cancel{conversation_id:%q}}`, m.ids["0"]))
		eventually(m.t, "a free slot", func() bool { return m.run("c", "say hi") == taken })
		return answer
	}},
	{"queued prompts", "already has 32 messages", func(m *machine) string {
		m.must(m.begin("c", "hang", "", running))
		return oneTooMany(m.t, 32, func(int) string { return m.begin("c", "say "+xs(mib-4), "", queued) })
	}},
	{"preview of a queued prompt", "^300$", func(m *machine) string {
		m.must(m.begin("c", "hang", "", running))
		m.must(m.begin("c", zs(301), "", queued))
		return countZs(m.request(`chat_queue{action:"get" conversation_id:%q}`, m.ids["c"]).GetChatQueueResp().GetSnapshotJson())
	}},
	{"prompt", "over 1 MiB", func(m *machine) string {
		return edge(m.t, mib, func(n int) string { return m.run("c", xs(n)) })
	}},
	{"prompt's ids", "256 bytes", func(m *machine) string {
		return edge(m.t, 256, func(n int) string {
			_, answer := m.submit("c", `message:"say hi" client_request_id:"`+xs(n)+`"`)
			return answer
		})
	}},
	{"prompt's mode", "256 bytes", func(m *machine) string { return m.begin("c", "say hi", `engine_mode:"`+xs(257)+`"`) }},
	{"answer", "limit of 8 MiB", func(m *machine) string {
		return edge(m.t, 8, func(n int) string { return m.run(fmt.Sprint(n), m.replay(n, chunk("agent", xs(mib)))) })
	}},
	{"answer past the cap", "limit of 8 MiB", func(m *machine) string { return m.run("c", m.replay(300, chunk("agent", xs(7*mib)))) }},
	{"updates of a call", "limit of 8 MiB", func(m *machine) string {
		versions := []string{toolCall("Bash", `"rawInput":{"a":"`+xs(mib-kib)+`"}`), toolCall("Bash", `"rawInput":{"b":"`+xs(mib-kib)+`"}`)}
		return edge(m.t, 32, func(n int) string { return m.run(fmt.Sprint(n), m.replay(n, versions...)) })
	}},
	{"tool's result", "^131072$", kept(toolCall("Bash", `"status":"completed","content":[{"type":"content","content":{"type":"text","text":"`+zs(256*kib)+`"}}]`))},
	{"tool's arguments", `^1310\d\d$`, kept(toolCall("Bash", `"rawInput":{"a":"`+zs(mib)+`"}`))},
	{"nesting of a tool's arguments", "still here", func(m *machine) string {
		return m.answer("c", m.replay(1, toolCall("Bash", `"rawInput":`+strings.Repeat("[", mib)+strings.Repeat("]", mib)))+";say still here")
	}},
	{"file's content while the run streams", "^4000$", func(m *machine) string {
		return countZs(m.streamed(`update {"sessionUpdate":"tool_call","toolCallId":"1","kind":"edit","title":"Write","rawInput":{"file_path":"a","content":"`+zs(5000)+`"}}`, `"tool_call"`))
	}},
	{"tool's name", "^200$", func(m *machine) string {
		event := m.streamed(`update {"sessionUpdate":"tool_call","toolCallId":"1","title":"`+zs(300)+`"}`, `"tool_call"`)
		return countZs(decode[struct{ Name string }](m.t, event).Name)
	}},
	{"approval's summary", "^1900$", func(m *machine) string {
		event := m.streamed(`ask {"toolCallId":"1","kind":"execute","title":"`+zs(3000)+`","rawInput":{"command":"`+zs(3000)+`"}}`, "__toolApprovalSummary")
		return countZs(regexp.MustCompile(`"__toolApprovalSummary":"[^"]*`).FindString(event))
	}},
	{"failure's message", `^39\d\d$`, func(m *machine) string { return countZs(m.streamed("fail "+zs(9000), `"run_finished"`)) }},
	{"fields of a form", "1 to 32 fields", sizedForm(32, func(n int) string { return numbered(n, `"%d":{"type":"string"}`, ",") })},
	{"options of a field", "256 options", sizedForm(256, func(n int) string { return `"a":{"type":"string","enum":[` + numbered(n, `"%d"`, ",") + "]}" })},
	{"bytes of a form", "256 KiB", sizedForm(255, func(n int) string { return `"a":{"type":"string","description":"` + xs(n*kib) + `"}` })},
	{"answer to a question", "1 to 2000 characters", func(m *machine) string {
		return edge(m.t, 2000, func(n int) string {
			conversation := fmt.Sprint(n)
			call, _ := m.askForm(conversation, `"a":{"type":"string"}`)
			return m.attempt(`chat_queue{action:"tool_answer" conversation_id:%q item_id:%q request_json:%q}`, m.ids[conversation], call, `[{"questionId":"a","custom":true,"selectedLabel":"`+xs(n)+`"}]`)
		})
	}},
	{"idle engines", "^4$", func(m *machine) string {
		var pids []string
		for i := range 4 + 2 {
			pids = append(pids, regexp.MustCompile(`"(\d+) "`).FindStringSubmatch(m.answer(fmt.Sprint(i), "pid"))[1])
		}
		eventually(m.t, "the oldest to end", func() bool { return !exists("/proc/"+pids[0]) && !exists("/proc/"+pids[1]) })
		return fmt.Sprint(len(slices.DeleteFunc(pids, func(pid string) bool { return !exists("/proc/" + pid) })))
	}},
}

func toolCall(title, fields string) string {
	return `{"sessionUpdate":"tool_call","toolCallId":"1","title":"` + title + `",` + fields + "}"
}

// kept counts how much of an update's filler history has.
func kept(update string) errand {
	return func(m *machine) string {
		m.must(m.run("c", m.replay(1, update)))
		return countZs(m.history("c").MessagesJson)
	}
}

// streamed returns the first event of a run that has part in it.
func (m *machine) streamed(script, part string) string {
	m.must(m.run("c", "say hi"))
	m.must(m.try(`chat_subscribe{conversation_id:%q}`, m.ids["c"]))
	m.send(submit+`conversation_id:%q client_request_id:"k" message:%q}}`, m.ids["c"], script)
	return string(m.await(func(f *pb.WebServerFrame) bool {
		event := string(f.GetChatEvent().GetPayloadJson())
		return strings.Contains(event, part) && !strings.Contains(event, `"user_message"`)
	}).GetChatEvent().PayloadJson)
}

// askForm returns the call that waits for answers, or else what the engine was told.
func (m *machine) askForm(conversation, fields string) (call, answer string) {
	run, answer := m.submit(conversation, fmt.Sprintf(`client_request_id:%q message:%q`, conversation, `form {"type":"object","properties":{`+fields+"}}"), asking)
	if len(run.GetAsks()) == 0 {
		return "", "not asked: " + answer
	}
	return run.Asks[0].CallId, taken
}

func sizedForm(most int, fields func(size int) string) errand {
	return func(m *machine) string {
		return edge(m.t, most, func(n int) string {
			_, answer := m.askForm(fmt.Sprint(n), fields(n))
			return answer
		})
	}
}
