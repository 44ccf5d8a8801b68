package memory_test

import (
	"testing"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestCredentialsContract(t *testing.T) { porttest.CredentialStore(t, memory.NewCredentials()) }

func TestJournalContract(t *testing.T) {
	porttest.Journal(t, func(*testing.T) (ports.Journal, func() ports.Journal) {
		j := memory.NewJournal()
		return j, func() ports.Journal { return j }
	})
}

func TestOutboxContract(t *testing.T) {
	porttest.Outbox(t, func(t *testing.T, maxEventBytes int) (ports.Outbox, func() porttest.Received) {
		out := memory.NewOutbox(maxEventBytes)
		return out, func() porttest.Received {
			m, err := out.Receive(t.Context())
			if err != nil {
				return porttest.Received{Closed: out.Reason()}
			}
			switch body := m.Body.(type) {
			case ports.ChatEvents:
				return porttest.Received{Conversation: body.Conversation, Seq: body.Events[0].Seq}
			case ports.ChatReset:
				return porttest.Received{Conversation: body.Conversation, Reset: true}
			}
			return porttest.Received{Accepted: true}
		}
	})
}
