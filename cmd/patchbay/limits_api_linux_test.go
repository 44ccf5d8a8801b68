package main

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/patchbay/patchbay/proto/pb"
)

const sharesPath = "/api/public/history-shares/"

var apiLimits = []limit[attempt]{
	{"failed sign-ins by HTTP", "^429 .*too many", rated(50, 1, "401", "GET", "/api/status", "")},
	{"tries of a pairing code", "^429 .*too many", rated(50, 1, "404", "POST", "/api/public/pair", `{"code":"0000-0000-0000"}`)},
	{"tokens", "1000 tokens", func(a agent, address string) string {
		return oneTooMany(a.t, 1000, func(i int) string {
			return answerOf(call(a, "POST", address+"/api/tokens", `{"name":"%d","scopes":["read"]}`, i))
		})
	}},
	{"agents of a token", "at most 256 agents", func(a agent, address string) string {
		const id = "agent-00000000-0000-4000-8000-%012d"
		for i := range 256 + 1 {
			a.must(answerOf(call(a, "POST", address+"/api/agents/"+fmt.Sprintf(id, i)+"/token", "")))
		}
		return sizedBody(256, "POST", "/api/tokens", func(n int) string {
			return fmt.Sprintf(`{"name":"%d","scopes":["read"],"agents":[%s]}`, n, numbered(n, `"`+id+`"`, ","))
		})(a, address)
	}},
	{"token's name", "64 characters", sizedBody(64, "POST", "/api/tokens", func(n int) string { return `{"scopes":["read"],"name":"` + xs(n) + `"}` })},
	{"agent's name", "64 characters", sizedBody(64, "PATCH", "/api/agents/"+agentID, func(n int) string { return `{"name":"` + xs(n) + `"}` })},
	{"body about an agent", "4 KiB", sizedBody(4*kib, "PATCH", "/api/agents/"+agentID, func(n int) string { return fmt.Sprintf("%*s", n, `{"name":"a"}`) })},
	{"body of a pairing", "4 KiB", oversized("POST", "/api/public/pair")},
	{"body of a push subscription", "4 KiB", oversized("PUT", "/api/push/subscription")},
	{"page of agents", `"page_size":200\b`, func(a agent, address string) string {
		_, page := call(a, "GET", address+"/api/agents?page_size=201", "")
		return page
	}},
	{"pairing codes", "^100 of 101 were kept$", func(a agent, address string) string {
		var codes []string
		for range 101 {
			_, answer := call(a, "POST", address+"/api/pairings", `{"scopes":["read"]}`)
			codes = append(codes, regexp.MustCompile(`"code":"[^"]+"`).FindString(answer))
		}
		kept := 0
		for i, code := range codes {
			// Each try counts as a failed sign-in of its address, which a proxy on loopback may name.
			if status, _ := fetch(a.t, "POST", address+"/api/public/pair", strings.NewReader("{"+code+"}"), "X-Forwarded-For", fmt.Sprint("192.0.2.", i)); status/100 == 2 {
				kept++
			}
		}
		return fmt.Sprint(kept, " of 101 were kept")
	}},
	{"push endpoint", "keys.p256dh.*2048 bytes", func(a agent, address string) (answers string) {
		for _, n := range []int{2048, 2049} {
			answers += answerOf(call(a, "PUT", address+"/api/push/subscription", `{"endpoint":"%.*s"}`, n, "https://"+address+"/"+xs(n)))
		}
		return answers
	}},
	{"test pushes", "^429 .*too many test", func(a agent, address string) string {
		return tooFast(a.t, 10, 0.2, "404", func() string { return answerOf(call(a, "POST", address+"/api/push/test", `{"endpoint":"none"}`)) })
	}},
	{"files of an upload", "^413 .*at most 2000 files", sizedUpload(2000, func(n int) string { return numbered(n, formPart("files", "%d.txt")+"x\r\n", "") })},
	{"file of an upload", "^413 .*60 MiB", sizedUpload(60*mib, func(n int) string { return formPart("files", "a.txt") + xs(n) + "\r\n" })},
	{"files of a folder", "^413 .*directory is too large", func(a agent, address string) string {
		head := formPart("name", "") + "n\r\n" + formPart("target", "") + "workspace\r\n" + formPart("paths", "") + "a\r\n" + formPart("files", "a")
		body := io.MultiReader(strings.NewReader(head), io.LimitReader(repeated('x'), 200*mib+1), strings.NewReader("\r\n--b--"))
		return answerOf(fetch(a.t, "POST", address+"/api/files/import-directory?agent_id="+agentID, body, "Content-Type", multipartType))
	}},
	{"uploads at once", "^503 .*8 other uploads", func(a agent, address string) string {
		// The agent lives, and answers none of them.
		a.answerAll(nil)
		return firstOf(8+1, func(int) string {
			return answerOf(upload(a.link, address, "/", formPart("files", "a.txt")+xs(50*mib)+"\r\n"))
		})
	}},
	{"share token", "^404", func(a agent, address string) string {
		a.answerAll(share)
		return edge(a.t, 256, func(n int) string { return answerOf(call(a, "GET", address+sharesPath+xs(n), "")) })
	}},
	{"shares a second", "^429 .*too many", func(a agent, address string) string {
		a.answerAll(share)
		return rated(30, 2, taken, "GET", sharesPath+"token", "")(a, address)
	}},
	{"searches for a share", "^429 ", func(a agent, address string) string {
		return heldRequests(a, 8, isShareRequest, func(i int) string { return answerOf(call(a, "GET", fmt.Sprint(address, sharesPath, i), "")) })
	}},
	{"shares under way", "^429 .*too many", func(a agent, address string) string {
		visit := func(int) string { return answerOf(call(a, "GET", address+sharesPath+"known", "")) }
		first := make(chan string)
		go func() { first <- visit(0) }()
		a.tell(`request_id:%q history_share_resolve_resp{conversation_id:"c"}`, a.serveUntil(isShareRequest).GetRequestId())
		a.must(<-first)
		return heldRequests(a, 16, isShareRequest, visit)
	}},
	{"image's URL", "^400 .*too long", func(a agent, address string) string {
		return answerOf(call(a, "GET", address+"/image-proxy?url="+("http://" + address + "/" + xs(8*kib))[:8*kib+1], ""))
	}},
	{"images a second", "^429 .*too many", func(a agent, address string) string {
		// The proxy counts the request, and then finds that the name is not public.
		return rated(60, 2, "not allowed", "GET", "/image-proxy?url=http://"+strings.Replace(address, "127.0.0.1", "localhost", 1), "")(a, address)
	}},
}

var share = &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryShareResolveResp{HistoryShareResolveResp: &pb.HistoryShareResolveResponse{ConversationId: "c"}}}

func isShareRequest(e *pb.GatewayEnvelope) bool { return e.GetHistoryShareResolve() != nil }

func call(a agent, method, target, body string, args ...any) (status int, text string) {
	return fetch(a.t, method, target, strings.NewReader(fmt.Sprintf(body, args...)), "Content-Type", "application/json")
}

// rated repeats a request that has no valid token.
func rated(burst int, perSecond float64, usual, method, path, body string) attempt {
	return func(a agent, address string) string {
		return tooFast(a.t, burst, perSecond, usual, func() string {
			return answerOf(fetch(a.t, method, address+path, strings.NewReader(body), "Authorization", "Bearer wrong"))
		})
	}
}

func sizedBody(most int, method, path string, body func(size int) string) attempt {
	return func(a agent, address string) string {
		return edge(a.t, most, func(n int) string { return answerOf(call(a, method, address+path, "%s", body(n))) })
	}
}

func oversized(method, path string) attempt {
	return func(a agent, address string) string {
		return answerOf(call(a, method, address+path, "%*s", 4*kib+1, "{}"))
	}
}

func upload(l link, address, workdir, files string) (status int, text string) {
	form := io.MultiReader(strings.NewReader(formPart("workdir", "")+workdir+"\r\n"), strings.NewReader(files), strings.NewReader("--b--"))
	return fetch(l.t, "POST", address+"/api/files/import?agent_id="+agentID, form, "Content-Type", multipartType)
}

func sizedUpload(most int, files func(size int) string) attempt {
	return func(a agent, address string) string {
		a.answerAll(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_UploadReadableFilesResp{UploadReadableFilesResp: &pb.UploadReadableFilesResponse{}}})
		return edge(a.t, most, func(n int) string { return answerOf(upload(a.link, address, "/", files(n))) })
	}
}

// firstOf makes n tries at once, and returns the first answer. The others end with the test.
func firstOf(n int, try func(i int) string) string {
	answers := make(chan string, n)
	for i := range n {
		go func() { answers <- try(i) }()
	}
	return <-answers
}

// heldRequests demands that most requests reach the agent, which answers none, and returns the answer to the next.
func heldRequests(a agent, most int, reached func(*pb.GatewayEnvelope) bool, try func(i int) string) string {
	for i := range most {
		go try(i)
		if a.serveUntil(reached) == nil {
			a.t.Fatalf("request %d of %d did not reach the agent", i+1, most)
		}
	}
	return try(most)
}
