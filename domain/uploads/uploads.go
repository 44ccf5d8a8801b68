// Package uploads decides which files can go with a message, and under what names.
package uploads

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
)

// Limits.
const (
	MaxFileBytes  = 32 << 20
	MaxPerMessage = 20
	MaxPerRequest = 256
	// MaxImageBytes is the most that model providers take, and that a preview shows.
	MaxImageBytes = 5 << 20
	// MaxInlineBytes is the longest text that is put into a prompt.
	MaxInlineBytes = 256 << 10
	KeptFor        = 30 * 24 * time.Hour

	maxNameBytes = 120
)

// ErrNotStaged is the refusal of a path that no upload returned.
var ErrNotStaged = refusal.New(refusal.NotFound, "An attachment is not among this agent's uploads, or has expired. Attach it again.")

// Kind is a sort of file. Its value is the word on the wire.
type Kind string

// The kinds that engines treat specially.
const (
	Image Kind = "image"
	Text  Kind = "text"
)

// File is a staged upload. Its JSON form is the protocol's, and stores keep it too.
type File struct {
	Label string `json:"relativePath"`
	Path  string `json:"absolutePath"`
	Name  string `json:"fileName"`
	Kind  Kind   `json:"kind"`
	Size  int64  `json:"sizeBytes"`
}

// Incoming is a file that a browser sent.
type Incoming struct {
	Name string
	Data []byte
}

var extensions = map[Kind]string{
	Image: ".png .jpg .jpeg .gif .webp .bmp .ico .avif .heic .heif .tif .tiff", "pdf": ".pdf", "notebook": ".ipynb",
	"word": ".doc .docx .odt", "spreadsheet": ".xls .xlsx .xlsm .ods", "archive": ".zip .tar .gz .tgz .bz2 .xz .zst .7z .rar",
}

// KindOf returns the kind of a file that Accept has named.
func KindOf(name string) Kind {
	for kind, listed := range extensions {
		if slices.Contains(strings.Fields(listed), strings.ToLower(path.Ext(name))) {
			return kind
		}
	}
	return Text
}

// ImageType is the media type of an image that models and browsers all take, or "".
func ImageType(data []byte) string {
	switch head := string(data[:min(len(data), 12)]); {
	case strings.HasPrefix(head, "\x89PNG\r\n\x1a\n"):
		return "image/png"
	case strings.HasPrefix(head, "\xff\xd8\xff"):
		return "image/jpeg"
	case strings.HasPrefix(head, "GIF87a"), strings.HasPrefix(head, "GIF89a"):
		return "image/gif"
	case strings.HasPrefix(head, "RIFF") && strings.HasSuffix(head, "WEBP"):
		return "image/webp"
	}
	return ""
}

// Accept returns a file as it is to be staged beside those taken: with a safe name
// of its own that tells its kind, and text in UTF-8. The error is a sentence for the user.
func Accept(in Incoming, taken []Incoming) (Incoming, error) {
	in.Name = safeName(in.Name)
	switch image := ImageType(in.Data); {
	case len(in.Data) > MaxFileBytes:
		return in, refusal.New(refusal.TooLarge, "%s was skipped: it is over %d MiB.", in.Name, MaxFileBytes>>20)
	case KindOf(in.Name) != Text:
	case image != "":
		in.Name += "." + strings.TrimPrefix(image, "image/")
	case bytes.HasPrefix(in.Data, []byte("%PDF-")):
		in.Name += ".pdf"
	default:
		if in.Data = inUTF8(in.Data); !files.IsText(in.Data) {
			return in, refusal.New(refusal.Invalid,
				"%s was skipped: it is not an image, a document, an archive, or text in UTF-8 or UTF-16. If it is text, save it as UTF-8.", in.Name)
		}
	}
	extension := path.Ext(in.Name)
	stem := strings.TrimSuffix(in.Name, extension)
	for n := 2; slices.ContainsFunc(taken, func(other Incoming) bool { return strings.EqualFold(other.Name, in.Name) }); n++ {
		in.Name = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
	return in, nil
}

// inUTF8 goes by the byte order mark, and guesses nothing without one.
func inUTF8(data []byte) []byte {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && len(data)%2 == 0 && order.Uint16(data) == 0xFEFF {
			units := make([]uint16, len(data)/2-1)
			_, _ = binary.Decode(data[2:], order, units) // the sizes match
			return []byte(string(utf16.Decode(units)))
		}
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF"))
}

var windowsDevice = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// safeName is valid on every system, and never begins as an option or a hidden file does.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	name = strings.TrimRight(strings.TrimSpace(name), ". ")
	if extension := path.Ext(name); len(name) > maxNameBytes {
		if len(extension) > 16 {
			extension = ""
		}
		name = strings.ToValidUTF8(name[:maxNameBytes-len(extension)], "") + extension
	}
	if name == "" || name[0] == '.' || name[0] == '-' || windowsDevice.MatchString(name) {
		return "file" + name
	}
	return name
}

// Listed returns a message with the paths of its files, for a model that can open them.
func Listed(message string, attached []File) string {
	if len(attached) == 0 {
		return message
	}
	message += "\n\nAttached files:"
	for _, file := range attached {
		message += "\n- " + file.Path
	}
	return strings.TrimSpace(message)
}
