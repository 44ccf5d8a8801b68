package ports

import (
	"context"

	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/processes"
	"github.com/patchbay/patchbay/domain/questions"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/domain/uploads"
)

// ChatEngine answers prompts. It is safe for concurrent use, with at most one
// question at a time for each conversation.
type ChatEngine interface {
	// Answer returns when the answer is whole, or has failed with an error fit
	// for a user. Once ctx ends it returns within seconds, whatever the model
	// does. It does not use the audience after it has returned.
	Answer(ctx context.Context, question Question, audience Audience) (Ending, error)
	// Installed returns the providers that need no configuration, as of now.
	Installed() []settings.Provider
	// Models returns a provider's own list of models, as JSON.
	Models(ctx context.Context, provider settings.Provider) ([]byte, error)
}

// Programs is a ChatEngine whose providers are programs that keep sessions of
// their own. Its errors are fit for a user.
type Programs interface {
	ChatEngine
	// Check returns the id that a definition's provider would have, or says what is wrong with it.
	Check(definition engines.Definition) (providerID string, err error)
	// Define replaces the definitions. Those that cannot run are not offered.
	Define(definitions []engines.Definition)
	// Describe returns what a program last offered in a folder. It opens a session to
	// find out if that is not known, or afresh is set.
	Describe(ctx context.Context, providerID, workdir string, afresh bool) (engines.Offer, error)
	// Sessions asks a program that is started in workdir. The error is engines.ErrNoSessions if it cannot both list and load them.
	Sessions(ctx context.Context, providerID, workdir string) ([]engines.Session, error)
	// Replay returns a session's turns, with only their prompts and events set.
	Replay(ctx context.Context, session engines.Session) ([]transcript.Turn, error)
}

// Question is a prompt and what an engine needs to answer it.
type Question struct {
	ConversationID string
	Provider       settings.Provider
	Model          string
	Workdir        string
	// Text may be empty if there are Files. Uploads reads those, and those of Earlier.
	Text    string
	Files   []uploads.File
	Uploads Uploads
	// Session is from the Ending of the previous turn. If it is empty or the
	// engine has lost it, the engine must rely on Earlier.
	Session string
	Earlier []transcript.Exchange
	// Briefing is the user's skills and memories, if there are any.
	Briefing string
	// Mode, if set, is the engine's mode for this turn.
	Mode string
}

// Audience follows an answer. It is safe for concurrent use.
type Audience interface {
	// Hear takes the next event. It blocks while the audience is behind.
	Hear(event transcript.Event)
	// Approve shows a call that has its Approval set and waits for the user,
	// without a deadline. It returns false if they deny it or ctx ends.
	Approve(ctx context.Context, call transcript.Call) bool
	// Ask shows a checked form and waits for its answers, without a deadline. It returns false if ctx ends.
	Ask(ctx context.Context, form questions.Form) ([]questions.Answer, bool)
}

// Ending is what an engine knows when it has answered.
type Ending struct {
	// Session, if set, lets the next question go on from here.
	Session string
	// Mode, unless nil, is the one that the engine is in now. It may come with an error.
	Mode *string
	// CutShort marks an answer that stopped at the model's length limit.
	CutShort bool
	// Left are the commands that the turn has left running. The caller must stop each in the end.
	Left []Process
}

// Process is a command that an engine has left running. It is safe for concurrent use.
type Process interface {
	// Describe says how the command stands now. It leaves the ID to the caller.
	Describe() processes.Process
	// Log returns the end of its output, also after Stop.
	Log(maxBytes int) (processes.Log, error)
	// Stop ends it with all that it started, within seconds. It may be called again.
	Stop()
}

// Workspace is the part of a machine's files in which an agent may work.
type Workspace interface {
	// Workdir returns the real path of a folder, or a refusal if it is missing
	// or out of bounds. The empty path stands for the default folder.
	Workdir(path string) (string, error)
}
