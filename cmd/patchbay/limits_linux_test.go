package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sys/unix"
	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/proto/pb"
)

var memoryCap = flag.Uint64("memory-cap", 0, "the MiB that a gateway or an agent may map while its limits are tried")

const (
	kib = 1 << 10
	mib = 1 << 20
	// taken is the answer to whatever was not refused.
	taken = "taken"
)

// limit is one case. Its attempt goes past a limit and returns what came of that, which must match the pattern want.
type limit[Attempt any] struct {
	name, want string
	try        Attempt
}

// attempt tries a gateway, to which a scripted agent is connected.
type attempt func(a agent, address string) (answer string)

// Each case has processes of its own, which the kernel refuses memory past the cap, and which must serve afterwards.
func TestGatewayLimitsHoldUnderAMemoryCap(t *testing.T) {
	tryEach(t, slices.Concat(sizeLimits, linkLimits, browserLimits, chatLimits, scriptLimits, apiLimits, tunnelLimits), func(t *testing.T, try attempt) (string, func()) {
		address := serve(t, t.TempDir()).capped().address()
		return try(connectAgent(t, address), address), func() { connectAgentAs(t, address, "next").count("next", 1) }
	})
}

func TestAgentLimitsHoldUnderAMemoryCap(t *testing.T) {
	tryEach(t, slices.Concat(runLimits, engineLimits, historyLimits, fileLimits, gitLimits, hostLimits, automationLimits), func(t *testing.T, try errand) (string, func()) {
		m := startMachine(t)
		return try(m), func() {
			m.connect(t)
			m.must(m.run("next", "say hi"))
		}
	})
}

func TestUplinkLimitsHoldUnderAMemoryCap(t *testing.T) {
	tryEach(t, uplinkLimits, func(t *testing.T, try func(*uplink) string) (string, func()) {
		u := startUplink(t)
		return try(u), func() { u.must(agentsRefusal(u.request(`fs_roots{}`))) }
	})
}

func tryEach[Attempt any](t *testing.T, limits []limit[Attempt], try func(*testing.T, Attempt) (answer string, stillServes func())) {
	if *memoryCap == 0 {
		t.Skip("make limits runs this")
	}
	for _, l := range limits {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			got, stillServes := try(t, l.try)
			if !regexp.MustCompile("(?s)" + l.want).MatchString(got) {
				t.Fatalf("got %.600q, want %q", got, l.want)
			}
			stillServes()
		})
	}
}

// capped also holds for what the process starts from now on.
func (p *process) capped() *process {
	must(p.t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: *memoryCap * mib, Max: *memoryCap * mib}, nil))
	p.t.Cleanup(func() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
		if peak := regexp.MustCompile(`VmHWM:\s*(.*)`).FindSubmatch(status); peak != nil {
			p.t.Logf("peak of %s: %s", p.cmd.Args[1], peak[1])
		} else {
			p.t.Errorf("patchbay %s has died", p.cmd.Args[1])
		}
	})
	return p
}

// edge demands that the size most is taken, and returns the answer to one more.
func edge(t *testing.T, most int, try func(size int) string) string {
	t.Helper()
	if got := try(most); got != taken {
		t.Fatalf("got %.300q at %d, which is within the limit", got, most)
	}
	return try(most + 1)
}

// oneTooMany demands that most tries are taken, and returns the answer to the next.
func oneTooMany(t *testing.T, most int, try func(i int) string) string {
	t.Helper()
	for i := range most {
		if got := try(i); got != taken {
			t.Fatalf("got %.300q at try %d of the %d that are allowed", got, i+1, most)
		}
	}
	return try(most)
}

// tooFast demands that a burst gets the answer usual, and no more than the rate adds to it. It returns the first other answer.
func tooFast(t *testing.T, burst int, perSecond float64, usual string, try func() string) string {
	t.Helper()
	for n, start := 0, time.Now(); ; n++ {
		switch got := try(); {
		case !strings.Contains(got, usual) && n < burst:
			t.Fatalf("got %.300q after %d of a burst of %d", got, n, burst)
		case !strings.Contains(got, usual):
			return got
		case float64(n) > float64(burst)+perSecond*time.Since(start).Seconds():
			t.Fatalf("%d were let through in %v", n+1, time.Since(start))
		}
	}
}

func xs(n int) string { return strings.Repeat("x", n) }

// numbered joins n texts, each made by format from its number.
func numbered(n int, format, between string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, between)
}

// fetch sends the gateway's token, unless header, which has names and values in turn, replaces it.
func fetch(t *testing.T, method, target string, body io.Reader, header ...string) (status int, text string) {
	request, _ := http.NewRequestWithContext(t.Context(), method, "http://"+target, body)
	request.Header.Set("Authorization", "Bearer "+token)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := (&http.Client{Timeout: 3 * patience}).Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(data)
}

func answerOf(status int, text string) string {
	if status/100 == 2 {
		return taken
	}
	return fmt.Sprint(status, " ", text)
}

// open is dial for a link that may be refused.
func open(t *testing.T, target string) (link, string) {
	conn, response, err := websocket.DefaultDialer.DialContext(t.Context(), "ws://"+target, nil)
	if response == nil {
		return link{}, err.Error()
	}
	defer response.Body.Close()
	if err != nil {
		text, _ := io.ReadAll(response.Body)
		return link{}, answerOf(response.StatusCode, string(text))
	}
	t.Cleanup(func() { conn.Close() })
	return link{t, conn}, taken
}

// end reads until the link ends, and says how it did.
func (l link) end() string {
	_ = l.SetReadDeadline(time.Now().Add(patience))
	for {
		if _, _, err := l.NextReader(); err != nil {
			return err.Error()
		}
	}
}

// newPace keeps a client below the gateway's limit on frames.
func newPace() *rate.Limiter { return rate.NewLimiter(95, 150) }

// browser is a signed-in browser link.
type browser struct {
	link
	pace *rate.Limiter
	sent int
	// runs has the latest inbox entry of each, once the inbox is watched.
	runs map[string]*pb.InboxEntry
}

func connectBrowser(t *testing.T, address string) *browser {
	b := &browser{link: dial(t, "ws://"+address+"/ws/v2"), pace: newPace(), runs: map[string]*pb.InboxEntry{}}
	b.write(browserHello)
	b.await(func(f *pb.WebServerFrame) bool { return f.GetHello().GetOk() })
	return b
}

func (b *browser) await(wanted func(*pb.WebServerFrame) bool) *pb.WebServerFrame {
	b.t.Helper()
	for deadline := time.Now().Add(2 * patience); time.Now().Before(deadline); {
		frame := new(pb.WebServerFrame)
		must(b.t, b.read(frame))
		if entry := frame.GetInboxEntry(); entry != nil {
			b.runs[entry.RunId] = entry
		} else if frame.GetPing() != nil {
			b.writeText(new(pb.WebClientFrame), `pong{}`)
		}
		if wanted(frame) {
			return frame
		}
	}
	b.t.Fatal("gave up waiting for a frame")
	return nil
}

// send writes an arm in protobuf's text format.
func (b *browser) send(arm string, args ...any) (id string) {
	b.t.Helper()
	_ = b.pace.Wait(b.t.Context())
	b.sent++
	id = fmt.Sprint("request-", b.sent)
	b.writeText(new(pb.WebClientFrame), `request_id:%q agent_id:%q %s`, id, agentID, fmt.Sprintf(arm, args...))
	return id
}

func (b *browser) ask(arm string, args ...any) *pb.WebServerFrame {
	b.t.Helper()
	id := b.send(arm, args...)
	return b.await(func(f *pb.WebServerFrame) bool { return f.RequestId == id })
}

func (b *browser) try(arm string, args ...any) string {
	b.t.Helper()
	return refusalIn(b.ask(arm, args...))
}

// reply waits for the answer to any request.
func (b *browser) reply() string {
	return refusalIn(b.await(func(f *pb.WebServerFrame) bool { return f.RequestId != "" }))
}

func (l link) must(answer string) {
	l.t.Helper()
	if answer != taken {
		l.t.Fatalf("got %.300q", answer)
	}
}

func refusalIn(frame *pb.WebServerFrame) string {
	return cmp.Or(frame.GetLocalError().GetMessage(), agentsRefusal(frame.GetAgentResponse()))
}

func agentsRefusal(e *pb.AgentEnvelope) string {
	switch {
	case e.GetError() != nil:
		return fmt.Sprint(e.GetError().Code, " ", e.GetError().Message)
	case e.GetSettingsUpdateResp() != nil && !e.GetSettingsUpdateResp().Accepted:
		return e.GetSettingsUpdateResp().Message
	}
	return cmp.Or(e.GetChatQueueResp().GetMessage(), e.GetTunnelMutationResult().GetErrorMessage(), taken)
}

// tell writes an envelope in protobuf's text format.
func (a agent) tell(envelope string, args ...any) {
	a.t.Helper()
	a.writeText(new(pb.AgentClientFrame), "envelope{"+envelope+"}", args...)
}

// settle returns once the gateway has taken in all that the agent has sent.
func (a agent) settle() {
	a.tell(`chat_ingress_resume{runs{run_id:"settle" conversation_id:"settle" next_seq:1}}`)
	if a.serveUntil(func(e *pb.GatewayEnvelope) bool { return e.GetChatIngressAck().GetRunId() == "settle" }) == nil {
		a.t.Fatal("the agent's link has ended")
	}
}

// answerAll gives every request the same reply from now on. Nothing else may use the link.
func (a agent) answerAll(reply *pb.AgentEnvelope) {
	go a.serveUntil(func(e *pb.GatewayEnvelope) bool {
		if reply != nil && e.GetChatCommand() == nil {
			answer := proto.CloneOf(reply)
			answer.RequestId = e.GetRequestId()
			a.send(answer)
		}
		return false
	})
}

var anyReply = &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryGetResp{HistoryGetResp: &pb.HistoryGetResponse{}}}
