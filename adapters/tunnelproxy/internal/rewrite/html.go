package rewrite

import (
	"bufio"
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var (
	urlAttributes = []string{"href", "src", "action", "poster", "data", "formaction", "xlink:href"}
	byteOrderMark = []byte("\uFEFF")
)

// Document is an HTML page on its way to a visitor.
type Document struct {
	mount  Mount
	page   []byte
	shim   shim
	shimAt int // an offset in page
}

// NewDocument plans the rewriting of a page in UTF-8.
func NewDocument(m Mount, page []byte) *Document {
	d := &Document{mount: m, page: page, shimAt: len(page) - len(bytes.TrimPrefix(page, byteOrderMark))}
	placed, hasImportMap := false, false
	eachToken(page, func(t html.Token, from, to int) {
		isScript := isTag(t) && t.Data == "script"
		hasImportMap = hasImportMap || isScript && slices.ContainsFunc(t.Attr, func(a html.Attribute) bool {
			return a.Key == "type" && strings.EqualFold(a.Val, "importmap")
		})
		switch {
		case placed:
		case isScript:
			d.shimAt, placed = from, true
		case isTag(t) && t.Data == "head":
			d.shimAt, placed = to, true
		case t.Type == html.DoctypeToken, isTag(t) && t.Data == "html":
			// Anything before the doctype would put the page in quirks mode.
			d.shimAt = to
		}
	})
	// Some browsers take only one import map, and the page's own matters more.
	d.shim = newShim(m, !hasImportMap)
	return d
}

// Write writes the page with the shim in it and its URLs mapped. All other tags keep their bytes.
func (d *Document) Write(w *bufio.Writer) {
	done, shimDue := 0, true
	copyTo := func(offset int) {
		if shimDue && d.shimAt <= offset {
			_, _ = w.Write(d.page[done:d.shimAt])
			_, _ = w.WriteString(d.shim.element())
			done, shimDue = d.shimAt, false
		}
		_, _ = w.Write(d.page[done:offset])
	}
	eachToken(d.page, func(t html.Token, from, to int) {
		if isTag(t) && d.mount.mapTag(&t) {
			copyTo(from)
			_, _ = w.WriteString(t.String())
			done = to
		}
	})
	copyTo(len(d.page))
}

func isTag(t html.Token) bool {
	return t.Type == html.StartTagToken || t.Type == html.SelfClosingTagToken
}

// eachToken visits a page's opening tags and doctype, with their offsets.
func eachToken(page []byte, visit func(t html.Token, from, to int)) {
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for from := 0; ; {
		kind := tokens.Next()
		to := from + len(tokens.Raw())
		switch kind {
		case html.ErrorToken:
			return
		case html.StartTagToken, html.SelfClosingTagToken, html.DoctypeToken:
			visit(tokens.Token(), from, to)
		default:
		}
		from = to
	}
}

func (m Mount) mapTag(t *html.Token) (changed bool) {
	for i, a := range t.Attr {
		switch {
		case slices.Contains(urlAttributes, a.Key):
			t.Attr[i].Val = m.url(a.Val)
		case a.Key == "style":
			var style strings.Builder
			m.WriteCSS(&style, []byte(a.Val))
			t.Attr[i].Val = style.String()
		}
		changed = changed || t.Attr[i].Val != a.Val
	}
	if changed {
		// A rewritten style sheet would fail the check, and from an opaque origin so would any file.
		t.Attr = slices.DeleteFunc(t.Attr, func(a html.Attribute) bool { return a.Key == "integrity" })
	}
	return changed
}
