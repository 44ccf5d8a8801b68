package engines

import (
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/transcript"
)

func TestOverlapIsWhatASessionAndAConversationShare(t *testing.T) {
	turns := func(prompts string) (all []transcript.Turn) {
		for prompt := range strings.FieldsSeq(prompts) {
			all = append(all, transcript.Turn{Prompt: prompt})
		}
		return all
	}
	for pair, want := range map[[2]string]int{
		{"a b", "a b c"}: 2, {"", "a"}: 0, {"a b", "x y"}: 0, {"go go", "go go go"}: 2, {"a b c", "retold:b c d"}: 2,
	} {
		if got := Overlap(turns(pair[0]), turns(pair[1])); got != want {
			t.Errorf("%q: got %d, want %d", pair, got, want)
		}
	}
}
