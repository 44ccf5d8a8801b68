package runs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The types of chat command.
const (
	TypeSubmit     = "chat.submit"
	TypeEditResend = "chat.edit_resend"
	TypeCancel     = "chat.cancel"
)

const (
	maxWorkdirBytes = 32768
	maxFiles        = 256
)

// Refusals of a command, in the words that stock clients show.
var (
	ErrConversationRequired = errors.New("conversation_id is required")
	ErrTooManyRuns          = fmt.Errorf("more than %d prompts are waiting; let some finish first", maxOpenRuns)
)

// Command is a prompt. Its JSON form is stored in the journal.
type Command struct {
	Type         string    `json:"type"`
	Conversation string    `json:"conversation_id,omitempty"`
	Key          string    `json:"client_request_id"`
	Message      string    `json:"message"`
	Files        []File    `json:"uploaded_files"`
	Mode         string    `json:"execution_mode"`
	Workdir      string    `json:"workdir"`
	Safety       string    `json:"command_safety_mode"`
	QueuePolicy  string    `json:"queue_policy,omitempty"`
	Controls     *Controls `json:"runtime_controls"`
	Model        *Model    `json:"selected_model"`
	Base         *Ref      `json:"base_message_ref,omitempty"`
	EngineMode   string    `json:"engine_mode,omitempty"`
	// Audience is stored with the run, and is not for the agent.
	Audience Audience `json:"-"`
	// Wait is how long the prompt may wait for an agent that is away. It is not for the agent either.
	Wait time.Duration `json:"-"`
}

// File is an upload that goes with a prompt.
type File struct {
	RelativePath string `json:"relative_path"`
	AbsolutePath string `json:"absolute_path"`
	Name         string `json:"file_name"`
	Kind         string `json:"kind"`
	SizeBytes    int64  `json:"size_bytes"`
}

// Controls are a run's switches.
type Controls struct {
	Thinking  bool   `json:"thinking_enabled"`
	WebSearch bool   `json:"native_web_search_enabled"`
	Reasoning string `json:"reasoning"`
	PlanMode  bool   `json:"plan_mode_enabled"`
}

// Model is the model that should answer.
type Model struct {
	ProviderID   string `json:"custom_provider_id"`
	Name         string `json:"model"`
	ProviderType string `json:"provider_type"`
}

// Ref points at a message in an agent's history.
type Ref struct {
	SegmentIndex int32  `json:"segment_index"`
	MessageIndex int32  `json:"message_index"`
	SegmentID    string `json:"segment_id"`
	MessageID    string `json:"message_id"`
	Role         string `json:"role"`
	ContentHash  string `json:"content_hash"`
}

// ParseConversationID cleans an id that must be present.
func ParseConversationID(text string) (string, error) {
	if text = strings.TrimSpace(text); text == "" {
		return "", ErrConversationRequired
	}
	return text, checkLength("conversation_id", text, MaxIDBytes)
}

// Normalise cleans a command that came from outside, or says what is wrong with it.
func (c *Command) Normalise() error {
	trim(&c.Type, &c.Conversation, &c.Key, &c.Message, &c.Workdir)
	switch c.Type {
	case TypeSubmit:
		c.Base = nil
	case TypeEditResend:
		if err := c.Base.normalise(); err != nil {
			return err
		}
	default:
		return errors.New("unsupported chat command")
	}
	if err := c.Model.normalise(); err != nil {
		return err
	}
	if c.Key == "" {
		return errors.New("client_request_id is required")
	}
	if c.Wait > MaxWait {
		return fmt.Errorf("wait_seconds must not exceed %.0f", MaxWait.Seconds())
	}
	if len(c.Files) > maxFiles {
		return fmt.Errorf("a message can have at most %d files", maxFiles)
	}
	if c.Files = usableFiles(c.Files); c.Message == "" && len(c.Files) == 0 {
		return errors.New("message is required")
	}
	c.Mode = choose(c.Mode, "text", "tools", "agent-dev")
	c.Safety = choose(c.Safety, "", "ask", "auto", "sandbox", "sandboxOffline")
	c.QueuePolicy = choose(c.QueuePolicy, "auto", "append", "interrupt")
	if c.Controls != nil {
		c.Controls.Reasoning = choose(c.Controls.Reasoning, "high", "minimal", "low", "medium", "xhigh", "max")
	}
	return c.checkSizes()
}

func (c *Command) checkSizes() error {
	if err := checkLength("engine_mode", c.EngineMode, MaxIDBytes); err != nil {
		return err
	}
	if len(c.userMessage()) > maxEventBytes {
		return fmt.Errorf("message must not exceed %d MiB", maxEventBytes>>20)
	}
	return errors.Join(
		checkLength("conversation_id", c.Conversation, MaxIDBytes),
		checkLength("client_request_id", c.Key, MaxIDBytes),
		checkLength("workdir", c.Workdir, maxWorkdirBytes),
	)
}

// bytes counts the texts that have no short limit of their own.
func (c *Command) bytes() int {
	n := len(c.Message) + len(c.Workdir)
	for _, f := range c.Files {
		n += len(f.RelativePath) + len(f.AbsolutePath) + len(f.Name)
	}
	if m := c.Model; m != nil {
		n += len(m.ProviderID) + len(m.Name)
	}
	if r := c.Base; r != nil {
		n += len(r.SegmentID) + len(r.MessageID) + len(r.ContentHash)
	}
	return n
}

func (r *Ref) normalise() error {
	if r == nil {
		return errors.New("base_message_ref is required")
	}
	trim(&r.SegmentID, &r.MessageID, &r.Role, &r.ContentHash)
	switch {
	case r.SegmentIndex < 0 || r.MessageIndex < 0:
		return errors.New("base_message_ref indexes must be non-negative")
	case r.SegmentID == "" || r.MessageID == "" || r.Role == "" || r.ContentHash == "":
		return errors.New("base_message_ref requires segment_id, message_id, role, and content_hash")
	case r.Role != "user":
		return errors.New("base_message_ref role must be user")
	}
	return nil
}

func (m *Model) normalise() error {
	if m == nil {
		return nil
	}
	trim(&m.ProviderID, &m.Name, &m.ProviderType)
	switch {
	case m.ProviderID == "":
		return errors.New("selected_model.custom_provider_id is required")
	case m.Name == "":
		return errors.New("selected_model.model is required")
	case m.ProviderType == "":
		return errors.New("selected_model.provider_type is required")
	case choose(m.ProviderType, "", "codex", "claude_code", "gemini", "xai", "deepseek") == "":
		return errors.New("selected_model.provider_type must be codex, claude_code, gemini, xai, or deepseek")
	}
	return nil
}

func usableFiles(files []File) []File {
	usable := []File{}
	for _, f := range files {
		trim(&f.RelativePath, &f.AbsolutePath, &f.Name)
		f.Kind = choose(f.Kind, "", "text", "image", "pdf", "notebook", "word", "spreadsheet", "archive")
		repeat := slices.ContainsFunc(usable, func(u File) bool { return u.RelativePath == f.RelativePath && u.Name == f.Name })
		if f.RelativePath != "" && f.Name != "" && f.Kind != "" && !repeat {
			usable = append(usable, f)
		}
	}
	return usable
}

// userMessage is the members of the event that shows the prompt.
func (c *Command) userMessage() []byte {
	shown := struct {
		Command
		Reason string `json:"reason,omitempty"`
		// Left nil, these hide the command's fields of the same name.
		Type         *struct{} `json:"type,omitempty"`
		Conversation *struct{} `json:"conversation_id,omitempty"`
		QueuePolicy  *struct{} `json:"queue_policy,omitempty"`
	}{Command: *c}
	if c.Base != nil {
		shown.Reason = "edit_resend"
	}
	return membersOf(shown)
}

func trim(texts ...*string) {
	for _, text := range texts {
		*text = strings.TrimSpace(*text)
	}
}

func choose(text, fallback string, others ...string) string {
	if text = strings.TrimSpace(text); slices.Contains(others, text) {
		return text
	}
	return fallback
}

func checkLength(field, text string, limit int) error {
	if len(text) > limit {
		return fmt.Errorf("%s must not exceed %d bytes", field, limit)
	}
	return nil
}
