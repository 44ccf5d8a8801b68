package tunnelproxy

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"
)

// rawPath keeps the visitor's escapes, which EscapedPath gives up if the path also has a character such as "|".
func rawPath(r *http.Request) string {
	return escapeBytes(cmp.Or(r.URL.RawPath, r.URL.EscapedPath(), "/"))
}

// rawQuery includes the question mark.
func rawQuery(r *http.Request) string {
	if r.URL.RawQuery == "" && !r.URL.ForceQuery {
		return ""
	}
	return "?" + escapeBytes(r.URL.RawQuery)
}

// escapeBytes escapes what would not reach the app as it is: a frame's texts are UTF-8, and the agent parses them as a URL.
func escapeBytes(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b >= utf8.RuneSelf || b == '#' || b == '\\' {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

// redirect leaves the location as it is, where http.Redirect would clean its path.
func redirect(w http.ResponseWriter, location string, status int) {
	w.Header().Set("Location", location)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
}
