package rewrite

import (
	"io"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

// WriteCSS writes a style sheet with its url(…) tokens and imports mapped. Errors are left to w, which must keep them.
func (m Mount) WriteCSS(w io.StringWriter, sheet []byte) {
	// Clipped, or the lexer would put its end mark in the caller's array.
	lexer := css.NewLexer(parse.NewInputBytes(slices.Clip(sheet)))
	importing := false
	for {
		kind, data := lexer.Next()
		token := string(data)
		switch {
		case kind == css.ErrorToken:
			return
		case kind == css.URLToken:
			open := strings.IndexByte(token, '(') + 1
			token = token[:open] + m.within(token[open:])
		case kind == css.StringToken && importing:
			token = m.within(token)
		}
		if kind != css.WhitespaceToken && kind != css.CommentToken {
			importing = kind == css.AtKeywordToken && strings.EqualFold(token, "@import")
		}
		_, _ = w.WriteString(token)
	}
}

// within maps a URL and keeps the quotes, spaces and bracket around it.
func (m Mount) within(text string) string {
	const around = "\"') \t\r\n\f"
	rest := strings.TrimLeft(text, around)
	ref := strings.TrimRight(rest, around)
	return text[:len(text)-len(rest)] + m.url(ref) + rest[len(ref):]
}
