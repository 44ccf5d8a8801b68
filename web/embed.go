// Package web holds the built web UI.
package web

import (
	"embed"
	"io/fs"
)

//go:embed all:dist
var built embed.FS

// Files returns index.html and its assets.
func Files() fs.FS {
	files, _ := fs.Sub(built, "dist") // it fails only for a malformed name
	return files
}
