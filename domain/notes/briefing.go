package notes

import (
	"fmt"
	"strings"
)

// Skills are told whole as far as this allows, since a plain model opens no
// file, and some engines none outside their folder.
const maxInlineSkillBytes = 48 << 10

// Briefing returns what an engine that works in a folder is told, or "" if there is nothing.
func Briefing(skills []Skill, memories Memories, workdir string) string {
	var told strings.Builder
	for _, m := range memories {
		if m.HoldsIn(workdir) {
			fmt.Fprintf(&told, "\n<memory name=%q>\n%s\n</memory>\n", m.Slug, strings.TrimSpace(m.Description+"\n"+m.Body))
		}
	}
	room := maxInlineSkillBytes
	for _, skill := range skills {
		if skill.Problem != "" {
			continue
		}
		body := "Read the file for its instructions."
		if len(skill.Body) <= room {
			body, room = skill.Body, room-len(skill.Body)
		}
		fmt.Fprintf(&told, "\n<skill name=%q file=%q>\nUse it when: %.1024s\n\n%s\n</skill>\n", skill.Name, skill.Path, skill.Description, body)
	}
	if told.Len() == 0 {
		return ""
	}
	return "The user keeps the notes below. Take each memory as given, and follow a skill when the task fits it.\n" + told.String()
}
