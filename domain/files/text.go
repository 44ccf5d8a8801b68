package files

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/patchbay/patchbay/domain/refusal"
)

// The largest files that travel to a browser.
const (
	MaxTextBytes    = 3 << 20
	MaxPreviewBytes = 16 << 20 // in base64 it must fit a reply of 24 MiB
)

const byteOrderMark = "\uFEFF"

// File is a file as it was read or written.
type File struct {
	Path     Path
	Data     []byte
	Modified time.Time
}

// Hash is what a client shows to prove which content it has edited.
func (f File) Hash() string {
	hash := fnv.New64a()
	_, _ = hash.Write(f.Data)
	return fmt.Sprintf("%016x", hash.Sum64())
}

// Lines counts a last line without an ending too.
func (f File) Lines() int {
	n := bytes.Count(f.Data, []byte("\n"))
	if len(f.Data) > 0 && !bytes.HasSuffix(f.Data, []byte("\n")) {
		n++
	}
	return n
}

// IsText reports whether data is UTF-8 without a NUL.
func IsText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

// CheckText refuses a file that an editor would damage.
func (f File) CheckText() error {
	switch utf16 := bytes.HasPrefix(f.Data, []byte("\xff\xfe")) || bytes.HasPrefix(f.Data, []byte("\xfe\xff")); {
	case !utf16 && bytes.IndexByte(f.Data, 0) >= 0, bytes.HasPrefix(f.Data, []byte("%PDF-")):
		return refusal.New(refusal.Invalid, "%s is a binary file, so it cannot be shown as text.", f.Path.Name())
	case !utf8.Valid(f.Data):
		return refusal.New(refusal.Invalid, "%s is binary, or text in an encoding other than UTF-8. Convert it to UTF-8 to edit it here.", f.Path.Name())
	}
	return nil
}

var previewTypes = map[string]string{
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
	".avif": "image/avif", ".bmp": "image/bmp", ".ico": "image/x-icon", ".svg": "image/svg+xml", ".pdf": "application/pdf",
	".mp3": "audio/mpeg", ".wav": "audio/wav", ".ogg": "audio/ogg", ".mp4": "video/mp4", ".webm": "video/webm",
}

// PreviewType is the media type under which a browser can show a file, or "".
func PreviewType(name string) string { return previewTypes[strings.ToLower(path.Ext(name))] }

// Edit is a client's request to save a text.
type Edit struct {
	Content string
	// Hash is that of the file that was edited, or "" for a new file.
	Hash string
}

// Apply returns what to store in place of old, which is nil if there is no such file.
func (e Edit) Apply(old *File) ([]byte, error) {
	content := e.Content
	switch {
	case old == nil && e.Hash != "":
		return nil, refusal.New(refusal.Conflict, "File changed since the last full Read. It has been deleted or renamed.")
	case old == nil:
	case e.Hash == "":
		return nil, refusal.New(refusal.Conflict, "%s already exists. Replacing it requires a full-file Read first", old.Path.Name())
	case e.Hash != old.Hash():
		return nil, refusal.New(refusal.Conflict, "File changed since the last full Read. Load it again before you save.")
	default:
		if err := old.CheckText(); err != nil {
			return nil, err
		}
		content = inFormOf(string(old.Data), content)
	}
	if len(content) > MaxTextBytes {
		return nil, refusal.New(refusal.TooLarge, "The text is over the %d MiB that can be saved from here.", MaxTextBytes>>20)
	}
	return []byte(content), nil
}

// inFormOf undoes what a browser's editor does to a text: it drops the byte
// order mark and makes every line end in LF. A client that sends a CR has
// taken care of the endings itself.
func inFormOf(old, edited string) string {
	old, marked := strings.CutPrefix(old, byteOrderMark)
	if marked {
		edited = strings.TrimPrefix(edited, byteOrderMark)
	}
	if strings.Contains(old, "\r") && !strings.Contains(edited, "\r") {
		edited = withEndings(splitLines(old), splitLines(edited))
	}
	if marked {
		return byteOrderMark + edited
	}
	return edited
}

type line struct{ text, ending string }

func splitLines(text string) (lines []line) {
	for text != "" {
		at := strings.IndexAny(text, "\r\n")
		if at < 0 {
			return append(lines, line{text, ""})
		}
		end := at + 1
		if strings.HasPrefix(text[at:], "\r\n") {
			end++
		}
		lines, text = append(lines, line{text[:at], text[at:end]}), text[end:]
	}
	return lines
}

// withEndings gives each line that was there before the ending that it had,
// so that a file with mixed endings shows no changes but the user's. A new
// line gets the commonest.
func withEndings(old, edited []line) string {
	had, count, usual := map[string][]string{}, map[string]int{}, "\n"
	for _, l := range old {
		if l.ending == "" {
			continue
		}
		had[l.text] = append(had[l.text], l.ending)
		if count[l.ending]++; count[l.ending] > count[usual] {
			usual = l.ending
		}
	}
	// Lines such as blank ones repeat, so those after the last change are matched from the end.
	tail := 0
	for tail < min(len(old), len(edited)) && old[len(old)-1-tail].text == edited[len(edited)-1-tail].text {
		tail++
	}
	var out strings.Builder
	for i, l := range edited {
		ending := usual
		if fromEnd := len(edited) - i; fromEnd <= tail && old[len(old)-fromEnd].ending != "" {
			ending = old[len(old)-fromEnd].ending
		} else if endings := had[l.text]; len(endings) > 0 {
			ending, had[l.text] = endings[0], endings[1:]
		}
		if out.WriteString(l.text); l.ending != "" {
			out.WriteString(ending)
		}
	}
	return out.String()
}
