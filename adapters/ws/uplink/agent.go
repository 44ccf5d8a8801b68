package uplink

import (
	"context"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/producer"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// Agent is the use cases that the link drives.
type Agent struct {
	Feed     Feed
	Chat     Chat
	History  History
	Settings Settings
	Notes    Notes
	Cron     Cron
	// Engines is nil if they only answer prompts.
	Engines Engines

	Files     Files
	Terminals Terminals
	Git       Git
	Watch     Watch
	Uploads   Uploads
	Tunnels   Tunnels
	Processes Processes
}

// Feed is what the agent has to tell the gateway.
type Feed interface {
	Connect()
	Next(ctx context.Context) ([]ports.AgentReport, error)
	Acknowledge(ctx context.Context, ack producer.Ack) error
}

// Chat runs prompts. What becomes of a command is told through the Feed.
type Chat interface {
	Submit(ctx context.Context, prompt promptqueue.Prompt, interrupt bool) error
	Refuse(prompt promptqueue.Prompt, code, message string)
	Cancel(ctx context.Context, conversationID, runID string) error
	Act(ctx context.Context, request promptqueue.Request) (snapshot promptqueue.Snapshot, item []byte, err error)
	Delete(ctx context.Context, conversationID string) error
	Move(ctx context.Context, conversationID, workdir string) (history.Conversation, error)
}

// History serves stored conversations.
type History interface {
	List(ctx context.Context, query history.Query) ([]history.Conversation, int, error)
	Workdirs(ctx context.Context) ([]history.Workdir, error)
	Excerpt(ctx context.Context, id string, before *transcript.Ref, limit int) (history.Excerpt, error)
	Rename(ctx context.Context, id, title string) (history.Conversation, error)
	Pin(ctx context.Context, id string, pinned bool) (history.Conversation, error)
	Branch(ctx context.Context, id string, ref transcript.Ref) (history.Conversation, error)
	Search(ctx context.Context, typed string) (hits []history.Hit, more bool, err error)
	Share(ctx context.Context, id string) (history.Share, error)
	SetShare(ctx context.Context, id string, enabled bool, redact *bool) (history.Share, error)
	Shared(ctx context.Context, token string) (history.Excerpt, error)
}

// Settings serves settings and providers, as JSON without secrets.
type Settings interface {
	Settings() []byte
	UpdateSettings(ctx context.Context, patch []byte) error
	Providers() []byte
	Models(ctx context.Context, providerID, baseURL, apiKey string) ([]byte, error)
}
