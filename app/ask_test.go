package app

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnAnswerPastTheWindowIsPrintedOnce(t *testing.T) {
	var whole, out strings.Builder
	p := &answerPrinter{out: &out}
	for round := range 8 {
		for i := range 20_000 {
			fmt.Fprintf(&whole, "é%d.%d ", round, i%1000)
		}
		chars := []rune(whole.String())
		p.Text(string(chars[max(0, len(chars)-windowChars):]))
	}
	if out.String() != whole.String() || whole.Len() < 2*windowChars {
		t.Errorf("got %d bytes, want the answer's %d", out.Len(), whole.Len())
	}
}

func TestARevisedAnswerIsPrintedAgainAndCannotSteerATerminal(t *testing.T) {
	var out, notices strings.Builder
	p := &answerPrinter{AskConfig: AskConfig{ToTerminal: true}, out: &out, errOut: &notices}
	p.Text("draft")
	p.Text("fi\x1b[2Jnal\r\n")
	if got, want := out.String(), "draft\nfi[2Jnal\n"; got != want || !strings.Contains(notices.String(), "revised") {
		t.Errorf("got %q and %q, want %q and a notice", got, notices.String(), want)
	}
}
