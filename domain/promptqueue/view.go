package promptqueue

import (
	"encoding/json"
	"strings"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/uploads"
)

const maxPreviewBytes = 300

type object = map[string]any

// Snapshot lists the items that are not being edited.
func (q Queue) Snapshot() Snapshot {
	items := []object{}
	for _, item := range q.Items {
		if item.visible() {
			items = append(items, item.view())
		}
	}
	return Snapshot{
		ConversationID: q.ConversationID, Revision: q.Revision,
		JSON: encode(object{"conversationId": q.ConversationID, "revision": q.Revision, "items": items}),
	}
}

// ItemJSON returns an item with its whole text, as a draft for an editor.
func (q Queue) ItemJSON(id string) ([]byte, error) {
	at := q.index(id)
	if at < 0 {
		return nil, errNoItem
	}
	text, view := q.Items[at].Text, q.Items[at].view()
	draft := object{"segments": []object{{"type": "text", "text": text}}, "text": text, "textWithoutLargePastes": text, "isEmpty": false}
	for _, list := range []string{"largePastes", "skillMentions", "commitMentions", "gitFileMentions", "codeMentions"} {
		draft[list] = []any{}
	}
	view["draftJson"], view["uploadedFilesJson"] = string(encode(draft)), string(encode(append([]uploads.File{}, q.Items[at].Files...)))
	return encode(view), nil
}

func (i Item) view() object {
	preview := i.Text
	if len(preview) > maxPreviewBytes {
		preview = strings.ToValidUTF8(preview[:maxPreviewBytes], "") + "..."
	}
	return object{
		"id": ItemID(i.RunID), "previewText": preview, "fileCount": len(i.Files),
		"createdAt": i.ReceivedAt.UnixMilli(), "source": "webui", "editable": true,
	}
}

func draftText(draftJSON string) (string, error) {
	var draft struct {
		Text string `json:"text"`
	}
	if json.Unmarshal([]byte(draftJSON), &draft) != nil {
		return "", refusal.New(refusal.BadPayload, "draft_json must be an object with the message as text")
	}
	return strings.TrimSpace(draft.Text), nil
}

func encode(view any) []byte {
	encoded, _ := json.Marshal(view) // strings, numbers and lists of them cannot fail
	return encoded
}
