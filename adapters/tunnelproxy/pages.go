package tunnelproxy

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/patchbay/patchbay/adapters/tunnelproxy/internal/rewrite"
)

// maxPageBytes is the most HTML or CSS that is rewritten, both as sent and unpacked.
const maxPageBytes = 4 << 20

// readableEncoding narrows a visitor's Accept-Encoding to what the gateway can unpack.
func readableEncoding(h http.Header) string {
	for offer := range strings.SplitSeq(strings.ToLower(strings.Join(h.Values("Accept-Encoding"), ",")), ",") {
		name, weight, _ := strings.Cut(strings.ReplaceAll(offer, " ", ""), ";q=")
		if q, err := strconv.ParseFloat(weight, 32); name == "gzip" && (err != nil || q > 0) {
			return name
		}
	}
	return "identity"
}

func encodingOf(h http.Header) string {
	return strings.ToLower(strings.Join(h.Values("Content-Encoding"), ","))
}

func isRewritable(h http.Header) bool {
	kind, _, _ := mime.ParseMediaType(h.Get("Content-Type"))
	return slices.Contains([]string{"text/html", "application/xhtml+xml", "text/css"}, kind) &&
		slices.Contains([]string{"", "identity", "gzip"}, encodingOf(h))
}

// rewritten answers with the page's URLs mapped, or with the page as it came if it is too large or not UTF-8.
func (r *response) rewritten(status int, header http.Header, body io.Reader) error {
	sent, release, err := r.hold(body, maxPageBytes)
	defer release()
	if err != nil {
		return err
	}
	page := sent
	if len(sent) <= maxPageBytes && encodingOf(header) == "gzip" {
		var unpacked io.Reader
		if unpacked, err = gzip.NewReader(bytes.NewReader(sent)); err == nil {
			var release func()
			page, release, err = r.hold(unpacked, maxPageBytes)
			defer release()
		}
	}
	if errors.Is(err, errNoBuffers) {
		return err
	}
	if err != nil || len(page) > maxPageBytes || !utf8.Valid(page) {
		return r.verbatim(status, header, io.MultiReader(bytes.NewReader(sent), body))
	}
	// The answer will have no length by which the visitor could notice.
	if length := header.Get("Content-Length"); length != "" && length != strconv.Itoa(len(sent)) {
		return errBadResponse
	}

	// Without Last-Modified too, since a 304 would bring back the app's content policy unamended.
	for _, name := range []string{"Content-Length", "Content-Encoding", "Etag", "Last-Modified", "Accept-Ranges"} {
		header.Del(name)
	}
	write := func(w *bufio.Writer) { r.mount.WriteCSS(w, page) }
	if kind, parameters, _ := mime.ParseMediaType(header.Get("Content-Type")); kind != "text/css" {
		document := rewrite.NewDocument(r.mount, page)
		document.AmendPolicies(header)
		if parameters["charset"] == "" {
			// The shim pushes a <meta charset> past the part of a page in which browsers look for it.
			header.Set("Content-Type", kind+"; charset=utf-8")
		}
		write = document.Write
	}
	if err := r.start(status, header); err != nil {
		return err
	}
	out := bufio.NewWriterSize(r, pieceBytes)
	write(out)
	return out.Flush()
}
