// Package notes holds what a user wants every engine to know: skills, which are
// instructions for a kind of task, and memories, which are facts.
package notes

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/patchbay/patchbay/domain/refusal"
)

const (
	// MaxSkills bounds what is read before each prompt.
	MaxSkills = 200
	// MaxSkillBytes bounds each file.
	MaxSkillBytes = 256 << 10
	// SkillFile is the file in a skill's folder that holds its header and its instructions.
	SkillFile = "SKILL.md"

	maxDescriptionChars = 1024
)

var wellFormedName = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]{0,63}$`)

// Skill is a folder with a SkillFile. Its Name is the folder's.
type Skill struct {
	Name, Description, Body string
	// Path is where an engine finds the SkillFile.
	Path string
	// Problem says why the file cannot be used.
	Problem string
}

// ParseName reads the name of a skill or a memory. Spaces become hyphens.
func ParseName(typed string) (string, error) {
	name := strings.Join(strings.Fields(typed), "-")
	if !wellFormedName.MatchString(name) {
		return "", refusal.New(refusal.Invalid, "A name needs 1 to 64 letters, digits, hyphens or underscores, and must begin with a letter or a digit.")
	}
	return name, nil
}

// NewSkill checks a skill that a user wrote.
func NewSkill(name, description, body string) (skill Skill, err error) {
	if skill.Name, err = ParseName(name); err != nil {
		return skill, err
	}
	skill.Description, skill.Body = oneLine(description), strings.TrimSpace(body)
	switch {
	case skill.Description == "" || skill.Body == "":
		err = refusal.New(refusal.Invalid, "A skill needs a description, which says when to use it, and instructions.")
	case len(skill.Body) > MaxSkillBytes/2:
		err = refusal.New(refusal.TooLarge, "A skill's instructions can take at most %d KiB.", MaxSkillBytes/2>>10)
	default:
		err = checkDescription(skill.Description)
	}
	return skill, err
}

func checkDescription(description string) error {
	if utf8.RuneCountInString(description) > maxDescriptionChars {
		return refusal.New(refusal.TooLarge, "A description can have at most %d characters.", maxDescriptionChars)
	}
	return nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Lines returns length lines of a text from offset, which counts from 0, and whether more follow.
func Lines(text string, offset, length int) (string, bool) {
	const defaultLength = 200
	if length <= 0 {
		length = defaultLength
	}
	var part strings.Builder
	n := 0
	for line := range strings.Lines(text) {
		if n-offset >= length {
			return part.String(), true
		}
		if n++; n > offset {
			part.WriteString(line)
		}
	}
	return part.String(), false
}
