// Package crontab reads cron expressions of five fields, or of six with seconds first.
package crontab

import (
	"strings"
	"time"
	_ "time/tzdata" // containers and Windows have no zone files

	"github.com/robfig/cron/v3"

	"github.com/patchbay/patchbay/domain/refusal"
)

const everyHour = 1<<24 - 1

var parser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// Calendar is a ports.Calendar.
type Calendar struct{}

// Next implements ports.Calendar.
func (Calendar) Next(expression, zone string, after time.Time) (time.Time, error) {
	place := time.Local
	if zone != "" {
		var err error
		if place, err = time.LoadLocation(zone); err != nil {
			return time.Time{}, refusal.New(refusal.Invalid, "%.80q is not a time zone. Give a name such as Europe/Berlin or Asia/Shanghai.", zone)
		}
	}
	spec, err := parse(expression)
	if err != nil {
		return time.Time{}, err
	}
	next := spec.Next(after.In(place))
	if spec.Hour&everyHour != everyHour {
		next = nextOnWall(spec, after.In(place))
	}
	if next.IsZero() {
		return next, refusal.New(refusal.Invalid, "That schedule names no day in the next five years.")
	}
	return next, nil
}

func parse(expression string) (*cron.SpecSchedule, error) {
	const form = "A schedule has five fields (minute, hour, day, month, weekday), or six with seconds first, as in 0 9 * * 1-5"
	if strings.Contains(expression, "=") { // the parser panics on a bare TZ=
		return nil, refusal.New(refusal.Invalid, form+". The time zone is set apart.")
	}
	fields := strings.Fields(strings.ToLower(expression))
	if len(fields) >= 5 {
		fields[len(fields)-1] = withoutSeven(fields[len(fields)-1])
	}
	parsed, err := parser.Parse(strings.Join(fields, " "))
	if err != nil {
		return nil, refusal.New(refusal.Invalid, form+": %.200v.", err)
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, refusal.New(refusal.Invalid, form+".")
	}
	return spec, nil
}

// withoutSeven respells Sunday as 0, which is all that the parser knows.
func withoutSeven(weekdays string) string {
	items := strings.Split(weekdays, ",")
	for i, item := range items {
		if from, ok := strings.CutSuffix(item, "-7"); ok {
			items[i] = from + "-6,0"
		} else if item == "7" {
			items[i] = "0"
		}
	}
	return strings.Join(items, ",")
}

// nextOnWall counts in the time that a wall clock shows, so that a task at a
// given hour runs once on the days when that hour is skipped or repeated.
func nextOnWall(spec *cron.SpecSchedule, after time.Time) time.Time {
	for wall := spec.Next(shown(after, time.UTC)); !wall.IsZero(); wall = spec.Next(wall) {
		next := shown(wall, after.Location())
		if early := wall.Sub(shown(next, time.UTC)); early > 0 {
			next = next.Add(early)
		}
		if next.After(after) {
			return next
		}
	}
	return time.Time{}
}

// shown returns the moment at which a clock in place shows what t's does.
func shown(t time.Time, place *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, place)
}
