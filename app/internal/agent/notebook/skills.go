package notebook

import (
	"path"
	"slices"
	"strings"

	"github.com/patchbay/patchbay/app/internal/agent/documents"
	"github.com/patchbay/patchbay/domain/notes"
	"github.com/patchbay/patchbay/domain/refusal"
)

const maxListedFiles = 2000

var errNoSkill = refusal.New(refusal.NotFound, "There is no such skill.")

// SkillFiles returns the skills folder, the paths below it, and whether there are more.
func (s *Service) SkillFiles() (root string, paths []string, more bool, err error) {
	paths, more, err = s.skills.Files(maxListedFiles)
	return s.skills.Root(), paths, more, err
}

// SkillText returns lines of a file, and whether more follow.
func (s *Service) SkillText(file string, offset, length int) (string, bool, error) {
	text, err := s.skills.Read(file)
	part, more := notes.Lines(text, offset, length)
	return part, more, err
}

// Skill returns the skill that a SKILL.md belongs to.
func (s *Service) Skill(file string) (notes.Skill, error) {
	skills, err := s.skills.List()
	if at := slices.IndexFunc(skills, func(skill notes.Skill) bool { return skillFile(skill.Name) == file }); at >= 0 {
		return skills[at], nil
	} else if err == nil {
		err = errNoSkill
	}
	return notes.Skill{}, err
}

func skillFile(name string) string { return path.Join(name, notes.SkillFile) }

// ManageSkills serves a skill_manage.
func (s *Service) ManageSkills(payloadJSON string) (any, error) {
	var asked struct {
		Action, Name, Path, Description, Body string
		Overwrite                             bool
	}
	err := documents.Arguments(payloadJSON, &asked)
	if err != nil {
		return nil, err
	}
	result := object{"action": asked.Action, "rootDir": s.skills.Root()}
	switch asked.Action {
	case "list":
		result["skills"], err = s.listSkills()
	case "read":
		result["path"] = asked.Path
		result["content"], err = s.skills.Read(asked.Path)
		if skill, err := s.Skill(asked.Path); err == nil {
			result["body"] = skill.Body
		}
	case "create":
		defer s.changed()
		result["name"], err = s.createSkill(asked.Name, asked.Description, asked.Body, asked.Overwrite)
	case "delete":
		defer s.changed()
		err = s.skills.Delete(asked.Name)
	default:
		err = refusal.New(refusal.Unsupported, "this agent does not support the skill action %.40q", asked.Action)
	}
	return result, err
}

func (s *Service) listSkills() ([]object, error) {
	skills, err := s.skills.List()
	listed := []object{}
	for _, skill := range skills {
		listed = append(listed, object{"name": skill.Name, "description": skill.Description, "skillFile": skillFile(skill.Name), "problem": skill.Problem})
	}
	return listed, err
}

func (s *Service) createSkill(name, description, body string, overwrite bool) (string, error) {
	skill, err := notes.NewSkill(name, description, body)
	if err != nil {
		return "", err
	}
	s.writingSkills.Lock()
	defer s.writingSkills.Unlock()
	skills, err := s.skills.List()
	named := func(wanted string) bool {
		return slices.ContainsFunc(skills, func(other notes.Skill) bool { return other.Name == wanted })
	}
	if overwrite && named(name) { // a folder that a user made may have spaces in its name
		skill.Name = name
	}
	// Some file systems take two spellings for one folder.
	taken := slices.ContainsFunc(skills, func(other notes.Skill) bool { return strings.EqualFold(other.Name, skill.Name) })
	switch {
	case err != nil:
		return "", err
	case taken && (!overwrite || !named(skill.Name)):
		return "", refusal.New(refusal.Conflict, "There is already a skill named %s. Edit it, or choose another name.", skill.Name)
	case !taken && len(skills) >= notes.MaxSkills:
		return "", refusal.New(refusal.TooLarge, "An agent can have at most %d skills.", notes.MaxSkills)
	}
	return skill.Name, s.skills.Write(skill)
}
