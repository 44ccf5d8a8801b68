package schedule

import (
	"slices"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/transcript"
)

const (
	// MaxResults is how many of a task's latest are kept.
	MaxResults = 100
	// MaxOutputBytes is about as much as a result keeps.
	MaxOutputBytes = 4 << 10
)

// Result is one run of a task. Stores and clients have its JSON form.
type Result struct {
	ID        string `json:"id"`
	TaskID    string `json:"taskId"`
	StartedMs int64  `json:"startedAt"`
	// FinishedMs is zero while it runs.
	FinishedMs     int64  `json:"finishedAt,omitempty"`
	Success        bool   `json:"success"`
	Output         string `json:"output"`
	Error          string `json:"error,omitempty"`
	ConversationID string `json:"conversationId,omitempty"`
}

// End returns the result of a run that is over.
func (r Result) End(output string, failure error, now time.Time) Result {
	r.FinishedMs, r.Success = now.UnixMilli(), failure == nil
	r.Output = transcript.Cut(strings.ToValidUTF8(output, "?"), MaxOutputBytes)
	if failure != nil {
		r.Error = transcript.Cut(failure.Error(), MaxOutputBytes)
	}
	return r
}

// Record puts a result first, in place of its earlier version.
func Record(results []Result, latest Result) []Result {
	rest := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.ID == latest.ID })
	return append([]Result{latest}, rest[:min(len(rest), MaxResults-1)]...)
}
