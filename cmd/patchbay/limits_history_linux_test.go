package main

import (
	"fmt"
	"strings"

	"github.com/patchbay/patchbay/adapters/openai/openaitest"
)

var historyLimits = []limit[errand]{
	{"history reply", "^14 MiB, and more: true; 14 MiB shared$", func(m *machine) string {
		for range 3 {
			m.must(m.run("c", m.replay(7, chunk("agent", zs(mib)))))
		}
		history, share := m.history("c"), m.request(`history_share_set{conversation_id:%q enabled:true}`, m.ids["c"]).GetHistoryShareSetResp().GetShare()
		_, shared := fetch(m.t, "GET", m.address+sharesPath+share.GetToken(), nil)
		return fmt.Sprintf("%d MiB, and more: %v; %d MiB shared", strings.Count(history.MessagesJson, "~")/mib, history.HasMore, strings.Count(shared, "~")/mib)
	}},
	{"page of conversations and of matches", "^200 listed, 50 found$", func(m *machine) string {
		m.endpoint(openaitest.Handler(nil))
		for i := range 201 {
			m.must(m.begin(fmt.Sprint(i), "say needle", onEndpoint))
		}
		page, found := m.request(`history_list{page:1 page_size:201}`), m.request(`history_search{query:"needle"}`)
		return fmt.Sprintf("%d listed, %d found", len(page.GetHistoryListResp().GetConversations()), len(found.GetHistorySearchResp().GetHits()))
	}},
	{"title", "200 characters", func(m *machine) string {
		m.must(m.run("c", "say hi"))
		return sizedText(200, `history_rename{conversation_id:"`+m.ids["c"]+`" title:%q}`, "%s")(m)
	}},
	{"search", "200 characters", sizedText(200, `history_search{query:%q}`, "%s")},
	{"settings", "at most 1 MiB", func(m *machine) string {
		// Each update is within the limit, but not their sum.
		return oneTooMany(m.t, 2, func(i int) string {
			return m.attempt(`settings_update{settings_json:'{"key%d":"%s"}'}`, i, xs(500*kib))
		})
	}},
	{"nesting of settings", "JSON", func(m *machine) string {
		return m.attempt(`settings_update{settings_json:'{"a":%s%s}'}`, strings.Repeat("[", 400*kib), strings.Repeat("]", 400*kib))
	}},
}
