package feed

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/ports"
)

func TestGatesAreToldBeforeTheAgentIsReady(t *testing.T) {
	f := New(nil)
	f.Settings([]byte(`{"remote":{"enableWebTerminal":true}}`))
	f.Connect()
	reports, err := f.Next(t.Context())
	settings := slices.IndexFunc(reports, func(r ports.AgentReport) bool { return r.Settings != nil })
	status := slices.IndexFunc(reports, func(r ports.AgentReport) bool { return r.Status != nil })
	if err != nil || settings < 0 || status < settings {
		t.Errorf("got the settings at %d and the status at %d (%v), want the settings first", settings, status, err)
	}
}

func TestWhatIsGoneIsToldAgainInCaseTheLinkWasDead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(nil)
		next := func() (told []string) {
			reports, _ := f.Next(t.Context())
			for _, r := range reports {
				if r.Queue != nil {
					told = append(told, fmt.Sprint(r.Queue.ConversationID, r.Queue.Revision))
				} else if r.Deleted != "" {
					told = append(told, r.Deleted)
				}
			}
			slices.Sort(told)
			return told
		}
		f.Deleted("deleted")
		f.Queue(promptqueue.Queue{ConversationID: "emptied", Revision: 1})
		f.Queue(promptqueue.Queue{ConversationID: "refilled", Revision: 2})
		f.Queue(promptqueue.Queue{ConversationID: "refilled", Revision: 3, Items: make([]promptqueue.Item, 1)})
		next()
		time.Sleep(time.Hour)
		for _, want := range [][]string{{"deleted", "emptied1", "refilled3"}, {"refilled3"}} {
			f.Connect()
			if got := next(); !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}
