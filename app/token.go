package app

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxTokenFileBytes = 4 << 10

// ReadToken returns the token in a file, without a byte order mark or surrounding white space.
func ReadToken(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("read the token: %w", err)
	}
	defer file.Close()
	text, err := readText(file, maxTokenFileBytes+1)
	token := strings.TrimSpace(text)
	switch {
	case err != nil:
		return "", fmt.Errorf("read the token in %s: %w", path, err)
	case len(text) > maxTokenFileBytes:
		return "", fmt.Errorf("%s is over %d KiB; it should hold only the token", path, maxTokenFileBytes>>10)
	case token == "":
		return "", fmt.Errorf("%s is empty; it should hold the token", path)
	case strings.ContainsFunc(token, unicode.IsControl):
		return "", fmt.Errorf("%s has more than one line or a control character; it should hold only the token", path)
	}
	return token, nil
}

// readText decodes up to limit bytes of UTF-8, or of what a byte order mark names.
func readText(r io.Reader, limit int64) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, utf.BOMOverride(encoding.UTF8Validator)), limit))
	return string(text), err
}

// KeepToken returns the token kept in dataDir, and makes one on the first start.
func KeepToken(dataDir string) (string, error) {
	path := filepath.Join(dataDir, "token")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := makeToken(path); err != nil {
			return "", fmt.Errorf("keep a token in the data folder: %w", err)
		}
	}
	return ReadToken(path)
}

// makeToken renames a finished file into place, so that a kill cannot leave an empty one.
func makeToken(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "token-") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintln(file, rand.Text())
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
