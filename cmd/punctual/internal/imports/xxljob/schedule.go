package xxljob

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/cron"
)

func (s *source) isRunning() bool { return s.number("trigger_status") == 1 }

func (s *source) convertSchedule(zone *time.Location, now time.Time) {
	s.job.Group = LiveGroup
	kind := cmp.Or(s.text("schedule_type"), "CRON") // 2.2 has nothing else
	text := cmp.Or(s.text("schedule_conf"), s.text("job_cron"))
	if kind == "NONE" {
		return
	}
	trigger, err := s.trigger(kind, text, zone, now)
	switch {
	case err != nil:
		s.note("it has no trigger, and runs only by hand or as a child: %v", err)
	case !s.isRunning() && s.isChild:
		// A stopped job still runs as a child there. Here a paused one does not.
		s.note("it is stopped but runs as a child, so it is to be resumed, and its schedule, %s %.80q, is left out", kind, text)
	case !s.isRunning():
		s.job.Group = StoppedGroup
		fallthrough
	default:
		s.job.Triggers = []jobs.Trigger{trigger}
	}
}

func (s *source) trigger(kind, text string, zone *time.Location, now time.Time) (jobs.Trigger, error) {
	switch kind {
	case "CRON":
		return imports.CronTrigger(s.cronAsItFired(text), cron.Quartz, zone, now)
	case "FIX_RATE":
		seconds, err := strconv.ParseInt(text, 10, 32)
		if err != nil || seconds < 1 {
			return jobs.Trigger{}, fmt.Errorf("its rate, %.40q, is not a number of seconds", text)
		}
		return jobs.Every(time.Duration(seconds) * time.Second), nil
	}
	return jobs.Trigger{}, fmt.Errorf("xxl-job 2.2 to 3.4 do not run the schedule type %.40q", kind)
}

var stepAfterName = regexp.MustCompile(`([A-Za-z]{3})/\d+`)

// cronAsItFired drops what xxl-job's parser reads past: fields after the seventh,
// and a step after the name of a month or a weekday.
func (s *source) cronAsItFired(text string) string {
	fields := strings.Fields(text)
	fired := stepAfterName.ReplaceAllString(strings.Join(fields[:min(len(fields), 7)], " "), "$1")
	if fired != strings.Join(fields, " ") {
		s.note("%.80q is written as %.80q, which is how xxl-job read it", text, fired)
	}
	return fired
}
