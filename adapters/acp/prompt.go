package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/domain/uploads"
	"github.com/patchbay/patchbay/ports"
)

// trim leaves in a question what the session has yet to be told. An engine takes a slash
// command only at the start of a prompt, so one goes alone: untold then says that turns were left out.
func (s *session) trim(ctx context.Context, question *ports.Question) (untold bool) {
	briefing := question.Briefing
	if name := engines.CommandIn(question.Text); name != "" && engines.Has(s.awaitOffer(ctx).Commands, name) {
		untold = len(question.Earlier) > 0
		question.Earlier, question.Briefing = nil, ""
		return untold
	}
	switch told := valueOf(s.briefed); {
	case told == briefing:
		question.Briefing = ""
	case told != "" || s.briefed == nil:
		question.Briefing = "The user's notes have changed: disregard the earlier ones.\n" + briefing
	}
	s.briefed = &briefing
	return false
}

// promptBlocks is the briefing, the earlier turns, the attachments, and last the user's text.
func promptBlocks(question ports.Question, can sdk.PromptCapabilities) (blocks []sdk.ContentBlock) {
	if question.Briefing != "" {
		blocks = append(blocks, sdk.TextBlock(question.Briefing+"\n"))
	}
	if len(question.Earlier) > 0 {
		blocks = append(blocks, sdk.TextBlock(retell(question.Earlier)))
	}
	return append(append(blocks, attachmentBlocks(question, can)...), sdk.TextBlock(cmp.Or(question.Text, "See the attached files.")))
}

// retell is the only way that ACP has to seed a session.
func retell(earlier []transcript.Exchange) string {
	var retold strings.Builder
	retold.WriteString("This conversation began in another session. Its turns so far follow, for context only: do not repeat their work.\n")
	for _, exchange := range earlier {
		fmt.Fprintf(&retold, "\n<user>\n%s\n</user>\n<assistant>\n%s\n</assistant>\n", uploads.Listed(exchange.Prompt, exchange.Files), exchange.Answer)
	}
	return retold.String() + "\nThe user's new message follows.\n\n"
}

// attachmentBlocks puts a file into the prompt where the engine takes that,
// since some engines open nothing outside their folder. Any other is a link.
func attachmentBlocks(question ports.Question, can sdk.PromptCapabilities) (blocks []sdk.ContentBlock) {
	for _, file := range question.Files {
		uri := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file.Path), "/")}).String()
		block := sdk.ResourceLinkBlock(file.Name, uri)
		switch {
		case file.Kind == uploads.Image && can.Image && file.Size <= uploads.MaxImageBytes:
			if data, _ := question.Uploads.Read(file.Path); uploads.ImageType(data) != "" {
				block = sdk.ImageBlock(base64.StdEncoding.EncodeToString(data), uploads.ImageType(data))
				block.Image.Uri = &uri
			}
		case file.Kind == uploads.Text && can.EmbeddedContext && file.Size <= uploads.MaxInlineBytes:
			if data, err := question.Uploads.Read(file.Path); err == nil {
				block = sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: uri, Text: string(data)}})
			}
		}
		blocks = append(blocks, block)
	}
	return blocks
}
