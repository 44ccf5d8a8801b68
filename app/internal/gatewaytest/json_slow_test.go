package gatewaytest

import (
	"slices"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/app"
)

// outrun starts a run, and streams until a client that has stalled is slow. It returns the text so far.
func outrun(t *testing.T, slowParams ...string) (g *gateway, r *producer, fast, slow *script, text string) {
	t.Helper()
	g, desk := jsonRig(t, withSmallSockets(), withConfig(func(c *app.GatewayConfig) { c.JSONMaxBufferedBytes = 256 << 10 }))
	fast, slow = g.Script(asReader), g.Script(slowParams...)
	r = slow.Chat(desk, "c", "k")
	slow.Drain()
	slow.Stall()
	// Each frame repeats the text so far, so these come to 3 MB.
	for i := range 40 {
		piece := strings.Repeat(string(rune('A'+i%26)), 2<<10)
		r.Stored(token(piece))
		text += piece
		equal(t, "the fast client's delta", fast.Await(chatFrame).Payload.DeltaText, piece)
	}
	fast.Drain()
	return g, r, fast, slow, text
}

func TestSlowJSONClientLosesDeltasThenSeesAGapAndTheWholeText(t *testing.T) {
	t.Parallel()
	_, r, fast, slow, text := outrun(t, asWriter)
	slow.Resume()
	slow.Await(`{"event":"chat","payload":{"replace":true,"deltaText":%q}}`, text)
	lacks(t, slow.Await(`{"event":"agent","payload":{"data":{"text":%q}}}`, text).text, `"delta"`)
	before := slices.MaxFunc(slow.All(``), func(a, b jsonFrame) int { return int(a.Seq - b.Seq) }).Seq

	r.Stored(token("!"))
	r.End("completed", text+"!")
	rest := slow.All(``)
	equal(t, "frames after the repair", kindsOf(rest), "agent.assistant chat.delta agent.lifecycle.end chat.final")
	equal(t, "the delta after the repair", rest[1].Payload.DeltaText, "!")
	equal(t, "there is a gap", rest[0].Seq > before+1, true)
	equal(t, "seq of the final", rest[3].Seq, fast.Await(finalFrame).Seq)
}

func TestSlowJSONClientThatIsDueACriticalFrameSees1008(t *testing.T) {
	t.Parallel()
	for name, provoke := range map[string]func(*producer, *script, string){
		"terminal":    func(r *producer, _ *script, text string) { r.End("completed", text) },
		"tool result": func(r *producer, _ *script, _ string) { r.Stored(delta(toolResult)) },
		"response":    func(_ *producer, slow *script, _ string) { slow.Send("models.list", "") },
	} {
		t.Run(name, func(t *testing.T) {
			g, r, fast, slow, text := outrun(t, asWriter, withTools)
			provoke(r, slow, text)
			g.AwaitMetric(`patchbay_drops_total{reason="slow_link"} 1`)
			slow.Resume()
			equal(t, "close reason", slow.AwaitClose(1008), "slow consumer")
			fast.Drain()
		})
	}
}
