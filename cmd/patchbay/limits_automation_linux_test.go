package main

import (
	"fmt"
	"strings"
)

const (
	manageSkill = `skill_manage{payload_json:%q}`
	writeMemory = `memory_manage{command:"memory_write" args_json:%q}`
	skillHead   = "---\ndescription: d\n---\n"
)

var automationLimits = []limit[errand]{
	{"skills", "at most 200 skills", repeatedRequest(200, manageSkill, `{"action":"create","name":"s%d","description":"d","body":"b"}`)},
	{"skill", "128 KiB", sizedText(128*kib, manageSkill, `{"action":"create","overwrite":true,"name":"s","description":"d","body":"%s"}`)},
	{"skill's name", "64 letters", sizedText(64, manageSkill, `{"action":"create","name":"%s","description":"d","body":"b"}`)},
	{"skill's description", "1024 characters", sizedText(1024, manageSkill, `{"action":"create","overwrite":true,"name":"s","description":"%s","body":"b"}`)},
	{"skill's file", "over 256 KiB", func(m *machine) string {
		return edge(m.t, 256*kib, func(n int) string {
			m.put(m.data+"/skills/s/SKILL.md", skillHead+xs(n-len(skillHead)))
			return m.attempt(`skill_text_read{path:"s/SKILL.md"}`)
		})
	}},
	{"skills' files", "^2000, cut: true$", func(m *machine) string {
		m.put(m.data+"/skills/s/SKILL.md", skillHead+"b")
		m.fill(m.data+"/skills/s", 2000)
		list := m.request(`skill_files_list{}`).GetSkillFilesListResp()
		return fmt.Sprintf("%d, cut: %v", len(list.GetPaths()), list.GetTruncated())
	}},
	{"skills told in full", "^49152$", func(m *machine) string {
		for i := range 4 {
			m.put(fmt.Sprint(m.data, "/skills/", i, "/SKILL.md"), skillHead+zs(16*kib))
		}
		return countZs(m.answer("c", "recall"))
	}},
	{"memories", "500 entries", repeatedRequest(500, writeMemory, `{"slug":"m%d","body":"b"}`)},
	{"bytes of memories", "32 KiB", repeatedRequest(3, writeMemory, `{"slug":"m%d","body":"`+xs(10*kib)+`"}`)},
	{"tasks", "at most 50 tasks", func(m *machine) string {
		return oneTooMany(m.t, 50, func(int) string { return m.addTask(`"name":"n","script":":"`) })
	}},
	{"task", "16 KiB", func(m *machine) string {
		return edge(m.t, 16*kib, func(n int) string { return m.addTask(`"name":"n","script":"` + xs(n-len("@yearly")) + `"`) })
	}},
	{"task's name", "200 characters", func(m *machine) string {
		return edge(m.t, 200, func(n int) string { return m.addTask(`"script":":","name":"` + xs(n) + `"`) })
	}},
	{"task's time limit", "86400 seconds", func(m *machine) string {
		return edge(m.t, 86400, func(n int) string { return m.addTask(fmt.Sprint(`"name":"n","script":":","timeoutSeconds":`, n)) })
	}},
	{"task's output past the cap", `^40\d\d$`, func(m *machine) string {
		m.put("end", zs(8*kib))
		m.must(m.addTask(`"name":"n","script":"head -c 1200M /dev/zero; cat end"`))
		return countZs(m.runTask(1))
	}},
	{"task's results", "^100$", func(m *machine) string {
		m.must(m.addTask(`"name":"n","script":"printf '~'"`))
		return countZs(m.runTask(101))
	}},
}

type taskTable struct {
	Revision int
	Tasks    []struct{ ID string }
}

func (m *machine) tasks() taskTable {
	return decode[struct{ Cron taskTable }](m.t, m.request(`cron_manage{action:"snapshot"}`).GetCronManageResp().GetResultJson()).Cron
}

func (m *machine) addTask(fields string) string {
	return m.attempt(`cron_manage{action:"cron_apply" task_json:%q}`,
		fmt.Sprintf(`{"baseRevision":%d,"ops":[{"op":"create","item":{"type":"bash","cron":"@yearly",%s}}]}`, m.tasks().Revision, fields))
}

// runTask runs the only task some times, and returns the output of all results that are kept.
func (m *machine) runTask(times int) (output string) {
	id := m.tasks().Tasks[0].ID
	for range times {
		before := output
		m.must(m.attempt(`cron_manage{action:"run_now" task_id:%q}`, id))
		eventually(m.t, "the result", func() bool {
			output = m.request(`cron_manage{action:"list_runs" task_id:%q task_json:'{"limit":1000}'}`, id).GetCronManageResp().GetResultJson()
			finished := strings.Count(output, `"finishedAt"`)
			return output != before && finished > 0 && finished == strings.Count(output, `"startedAt"`)
		})
	}
	return output
}
