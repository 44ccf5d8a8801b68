package sessions

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxHistoryBytes = 6 << 20

// Message is one message of a session. Its content is an array of blocks.
type Message struct {
	Role       string `json:"role"`
	Content    any    `json:"content"`
	Timestamp  int64  `json:"timestamp"`
	ToolCallID string `json:"toolCallId,omitempty"`
	ToolName   string `json:"toolName,omitempty"`
	IsError    *bool  `json:"isError,omitempty"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// TextMessage is a message of one text block.
func TextMessage(role, text string, atMilli int64) Message {
	return Message{Role: role, Content: []textBlock{{"text", text}}, Timestamp: atMilli}
}

// maxHistoryValues keeps a history of tiny values from swelling in memory. Real ones have far fewer commas.
const maxHistoryValues = 4 << 20

// ReadMessages takes an agent's messages_json, and returns the newest that fit in limit and in 6 MiB, oldest first.
func ReadMessages(messagesJSON string, limit int) ([]Message, error) {
	if strings.Count(messagesJSON, ",") > maxHistoryValues {
		return nil, errors.New("the agent's history has too many parts to be read here")
	}
	var stored []json.RawMessage
	if messagesJSON != "" && json.Unmarshal([]byte(messagesJSON), &stored) != nil {
		return nil, errors.New("the agent's history is not a JSON array")
	}
	messages, room := []Message{}, maxHistoryBytes
	for _, encoded := range slices.Backward(stored) {
		m, ok := readMessage(encoded)
		if !ok {
			continue
		}
		if len(encoded) > maxHistoryBytes {
			m.Content = TextMessage("", fmt.Sprintf("[This message is over %d MiB.]", maxHistoryBytes>>20), 0).Content
		} else {
			room -= len(encoded)
		}
		if room < 0 || len(messages) == limit {
			break
		}
		messages = append(messages, m)
	}
	slices.Reverse(messages)
	return messages, nil
}

func readMessage(encoded []byte) (Message, bool) {
	var stored struct {
		Message
		Content json.RawMessage `json:"content"`
		// Shown is set when the content also lists attached files for the model.
		Shown *string `json:"liveAgentDisplayContent"`
	}
	_ = json.Unmarshal(encoded, &stored) // a field of another type is left out
	m, text := stored.Message, ""
	switch {
	case stored.Shown != nil:
		m.Content = TextMessage("", *stored.Shown, 0).Content
	case len(stored.Content) > 0 && stored.Content[0] == '[':
		m.Content = stored.Content
	default:
		_ = json.Unmarshal(stored.Content, &text)
		m.Content = TextMessage("", text, 0).Content
	}
	return m, m.Role == "user" || m.Role == "assistant" || m.Role == "toolResult"
}
