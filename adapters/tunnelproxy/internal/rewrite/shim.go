package rewrite

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"strings"
)

//go:embed shim.js
var shimSource string

// shim is the script that maps the URLs which a page's own scripts make.
type shim struct {
	script string
	// importMap is the text of a second script, which the first adds.
	importMap string
}

func newShim(m Mount, mapImports bool) shim {
	var s shim
	if mapImports {
		// The longest match wins, so what has the prefix already keeps it.
		root := m.Prefix + "/"
		s.importMap = toJSON(map[string]map[string]string{"imports": {"/": root, m.Base + "/": root, root: root}})
	}
	settings := toJSON(map[string]string{"basePath": m.Prefix, "targetPath": m.Base, "importMap": s.importMap})
	// A browser hashes a script after turning its line ends into line feeds.
	s.script = "{\nconst settings = " + settings + ";\n" + strings.ReplaceAll(shimSource, "\r", "") + "}"
	return s
}

// toJSON escapes <, > and &, so its result is safe in a script element.
func toJSON(value any) string {
	text, _ := json.Marshal(value) // maps of strings cannot fail
	return string(text)
}

func (s shim) element() string {
	return `<script data-liveagent-tunnel-shim="">` + s.script + "</script>"
}

// sources are what a content policy needs in order to admit the shim.
func (s shim) sources() (hashes []string) {
	for _, text := range []string{s.script, s.importMap} {
		if text != "" {
			sum := sha256.Sum256([]byte(text))
			hashes = append(hashes, "'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"'")
		}
	}
	return hashes
}
