// Package skillfolder keeps skills as files: a folder for each, with a SKILL.md
// that has a YAML header. No path leads out of the root, even through a link.
package skillfolder

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/patchbay/patchbay/domain/notes"
	"github.com/patchbay/patchbay/domain/refusal"
)

var (
	errNoSkill = refusal.New(refusal.NotFound, "There is no such skill or file.")
	withHeader = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\z)(.*)`)
)

// Folder is a ports.Skills at an absolute path, which is made on first use.
type Folder string

// Root implements ports.Skills.
func (f Folder) Root() string { return string(f) }

func (f Folder) with(work func(*os.Root) error) error {
	if err := os.MkdirAll(f.Root(), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(f.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	return work(root)
}

// List implements ports.Skills.
func (f Folder) List() (skills []notes.Skill, err error) {
	err = f.with(func(root *os.Root) error {
		entries, err := fs.ReadDir(root.FS(), ".")
		for _, entry := range entries {
			if entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") || len(skills) == notes.MaxSkills {
				continue
			}
			skill := notes.Skill{Name: entry.Name(), Path: filepath.Join(f.Root(), entry.Name(), notes.SkillFile)}
			header, body, problem := readSkill(root, entry.Name())
			skill.Description, _ = header["description"].(string)
			if skill.Description, skill.Body = strings.TrimSpace(skill.Description), body; problem != nil {
				skill.Problem = problem.Error()
			}
			skills = append(skills, skill)
		}
		return err
	})
	return skills, err
}

func readSkill(root *os.Root, name string) (header map[string]any, body string, err error) {
	text, err := read(root, path.Join(name, notes.SkillFile))
	if errors.Is(err, errNoSkill) {
		err = refusal.New(refusal.Invalid, "Its folder has no %s, or is a link that leads out of the skills folder.", notes.SkillFile)
	}
	body = text
	if parts := withHeader.FindStringSubmatch(text); parts != nil {
		if body, err = parts[2], yaml.Unmarshal([]byte(parts[1]), &header); err != nil {
			err = refusal.New(refusal.Invalid, "The header of its %s is not valid: %.200v", notes.SkillFile, err)
		}
	}
	return header, strings.TrimSpace(body), err
}

// Files implements ports.Skills.
func (f Folder) Files(limit int) (paths []string, more bool, err error) {
	err = f.with(func(root *os.Root) error {
		return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			if more = len(paths) == limit; more {
				return fs.SkipAll
			}
			paths = append(paths, name)
			return nil
		})
	})
	return paths, more, err
}

// Read implements ports.Skills.
func (f Folder) Read(name string) (text string, err error) {
	err = f.with(func(root *os.Root) (err error) {
		text, err = read(root, name)
		return err
	})
	return text, err
}

func read(root *os.Root, name string) (string, error) {
	// Opening a pipe would wait for its writer.
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return "", errNoSkill
	}
	file, err := root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, notes.MaxSkillBytes+1))
	if len(data) > notes.MaxSkillBytes {
		return "", refusal.New(refusal.TooLarge, "The file is over %d KiB.", notes.MaxSkillBytes>>10)
	}
	if strings.ContainsRune(string(data), 0) {
		return "", refusal.New(refusal.Invalid, "The file is not UTF-8 text. Save it as UTF-8.")
	}
	return strings.ReplaceAll(strings.TrimPrefix(strings.ToValidUTF8(string(data), "\uFFFD"), "\uFEFF"), "\r\n", "\n"), err
}

// Write implements ports.Skills.
func (f Folder) Write(skill notes.Skill) error {
	return f.with(func(root *os.Root) error {
		header, _, _ := readSkill(root, skill.Name) // what cannot be read is replaced
		if header == nil {
			header = map[string]any{}
		}
		header["name"], header["description"] = skill.Name, skill.Description
		encoded, err := yaml.Marshal(header)
		draft := path.Join(skill.Name, "."+rand.Text())
		if err = cmp.Or(err, root.MkdirAll(skill.Name, 0o700)); err != nil {
			return err
		}
		defer func() { _ = root.Remove(draft) }() // it is gone unless something failed
		file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(file, "---\n%s---\n\n%s\n", encoded, skill.Body)
		// Unsynced, a power cut could leave an empty file in the old one's place.
		if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
			return err
		}
		return root.Rename(draft, path.Join(skill.Name, notes.SkillFile))
	})
}

// Delete implements ports.Skills.
func (f Folder) Delete(name string) error {
	return f.with(func(root *os.Root) error {
		if _, err := root.Lstat(name); err != nil || name != filepath.Base(name) || strings.HasPrefix(name, ".") {
			return errNoSkill
		}
		return root.RemoveAll(name)
	})
}
