package imageproxy

import (
	"bytes"
	"encoding/xml"
	"io"
	"net/http"
	"slices"
)

// sniffBytes leaves room for the comments and doctype with which editors start an SVG.
const sniffBytes = 16 << 10

var rasterTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp", "image/x-icon"}

// imageType goes by a file's first bytes alone. It is "" for anything but an image.
func imageType(head []byte) string {
	if kind := http.DetectContentType(head); slices.Contains(rasterTypes, kind) {
		return kind
	}
	if isSVG(head) {
		return "image/svg+xml"
	}
	return ""
}

// isSVG wants svg as the root element, since many a web page has one further in.
func isSVG(head []byte) bool {
	decoder := xml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(head, []byte("\uFEFF"))))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return false
		}
		switch t := token.(type) {
		case xml.StartElement:
			return t.Name.Local == "svg"
		case xml.CharData:
			if len(bytes.TrimSpace(t)) > 0 {
				return false
			}
		}
	}
}
