package git

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/patchbay/patchbay/domain/repos"
)

// additionOf returns the patch that makes c's file, and fills in c. It reports
// false for a text that is too long to show.
func additionOf(root *os.Root, c *count) (string, bool) {
	mode, content := contentOf(root, string(c.path))
	if mode == "" {
		return "", true
	}
	before, after := quoted("a/"+string(c.path)), quoted("b/"+string(c.path))
	var patch strings.Builder
	fmt.Fprintf(&patch, "diff --git %s %s\nnew file mode %s\n", before, after, mode)
	switch c.binary = bytes.IndexByte(content, 0) >= 0; {
	case c.binary:
		fmt.Fprintf(&patch, "Binary files /dev/null and %s differ\n", after)
	case len(content) > repos.MaxNewBytes:
		return "", false
	case len(content) > 0:
		var lines strings.Builder
		for line := range bytes.Lines(content) {
			c.added++
			lines.WriteString("+" + string(line))
		}
		if !bytes.HasSuffix(content, []byte("\n")) {
			lines.WriteString("\n\\ No newline at end of file\n")
		}
		if strings.Contains(after, " ") {
			after += "\t" // as git marks the end of such a name
		}
		fmt.Fprintf(&patch, "--- /dev/null\n+++ %s\n@@ -0,0 +1,%d @@\n%s", after, c.added, lines.String())
	}
	return patch.String(), true
}

// contentOf returns what git would store, up to a byte over the limit, and no mode for what it would not.
func contentOf(root *os.Root, path string) (mode string, content []byte) {
	info, err := root.Lstat(path)
	if err != nil {
		return "", nil
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, _ := root.Readlink(path)
		return "120000", []byte(target)
	}
	if !info.Mode().IsRegular() {
		return "", nil
	}
	file, err := root.Open(path)
	if err != nil {
		return "", nil
	}
	defer file.Close()
	content, _ = io.ReadAll(io.LimitReader(file, repos.MaxNewBytes+1))
	if info.Mode()&0o100 != 0 {
		return "100755", content
	}
	return "100644", content
}

// quoted writes a name as git does with core.quotePath off.
func quoted(name string) string {
	const plain, escaped = "\"\\\a\b\t\n\v\f\r", `"\abtnvfr`
	var out strings.Builder
	for _, b := range []byte(name) {
		switch at := strings.IndexByte(plain, b); {
		case at >= 0:
			out.Write([]byte{'\\', escaped[at]})
		case b < ' ' || b == 0x7f:
			fmt.Fprintf(&out, `\%03o`, b)
		default:
			out.WriteByte(b)
		}
	}
	if out.Len() == len(name) {
		return name
	}
	return `"` + out.String() + `"`
}
