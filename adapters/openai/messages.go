package openai

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/domain/uploads"
	"github.com/patchbay/patchbay/ports"
)

// An endpoint remembers nothing and opens no file, so every request carries the
// attachments themselves: those of the latest turns, as far as these allow.
const (
	maxSentTextBytes  = 1 << 20
	maxSentImageBytes = 20 << 20
)

type object = map[string]any

// prompt is what a user said in a turn.
type prompt struct {
	text   string
	images []object
}

func requestBody(question ports.Question) ([]byte, error) {
	turns := append(slices.Clone(question.Earlier), transcript.Exchange{Prompt: question.Text, Files: question.Files})
	prompts := make([]prompt, len(turns))
	room := map[uploads.Kind]int64{uploads.Text: maxSentTextBytes, uploads.Image: maxSentImageBytes}
	for i, turn := range slices.Backward(turns) {
		for _, file := range turn.Files {
			if err := prompts[i].attach(file, question.Uploads, room); err != nil && i == len(turns)-1 {
				return nil, err
			} else if err != nil {
				prompts[i].text += fmt.Sprintf("[The attachment %q is left out.]\n\n", file.Name)
			}
		}
		prompts[i].text += turn.Prompt
	}
	var messages []object
	if question.Briefing != "" {
		messages = append(messages, object{"role": "system", "content": question.Briefing})
	}
	// Some chat templates insist that roles alternate, so a prompt that got no
	// answer is joined to the next. Its images may be why it got none.
	unanswered := ""
	for i, turn := range question.Earlier {
		if turn.Answer == "" {
			unanswered += prompts[i].text + "\n\n"
			continue
		}
		messages = append(messages, prompts[i].message(unanswered), object{"role": "assistant", "content": turn.Answer})
		unanswered = ""
	}
	return json.Marshal(object{
		"model": question.Model, "messages": append(messages, prompts[len(turns)-1].message(unanswered)),
		"stream": true, "stream_options": object{"include_usage": true},
	})
}

func (p *prompt) attach(file uploads.File, store ports.Uploads, room map[uploads.Kind]int64) error {
	limit := map[uploads.Kind]int64{uploads.Text: uploads.MaxInlineBytes, uploads.Image: uploads.MaxImageBytes}[file.Kind]
	unfit := fmt.Errorf("%s cannot go to a plain chat model, which takes texts up to %d KiB (%d MiB in all) and PNG, JPEG, GIF or WebP images "+
		"up to %d MiB (%d MiB in all); leave it out, or choose a coding agent",
		file.Name, uploads.MaxInlineBytes>>10, maxSentTextBytes>>20, uploads.MaxImageBytes>>20, maxSentImageBytes>>20)
	if limit == 0 || file.Size > min(limit, room[file.Kind]) {
		return unfit
	}
	data, err := store.Read(file.Path)
	switch mediaType := uploads.ImageType(data); {
	case err != nil:
		return err
	case file.Kind == uploads.Text:
		p.text += fmt.Sprintf("<file name=%q>\n%s\n</file>\n\n", file.Name, data)
	case mediaType == "":
		return unfit
	default:
		p.images = append(p.images, object{"type": "image_url", "image_url": object{"url": "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)}})
	}
	room[file.Kind] -= file.Size
	return nil
}

// message is plain text where it can be, which is all that some servers take.
func (p prompt) message(before string) object {
	text := before + p.text
	if len(p.images) == 0 {
		return object{"role": "user", "content": text}
	}
	if text == "" {
		return object{"role": "user", "content": p.images}
	}
	return object{"role": "user", "content": append(p.images, object{"type": "text", "text": text})}
}
