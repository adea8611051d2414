package xxljob

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/cron"
)

func (s *source) isRunning() bool { return s.number("trigger_status") == 1 }

func (s *source) convertSchedule(zone *time.Location, now time.Time) {
	s.job.Group = LiveGroup
	kind := cmp.Or(s.text("schedule_type"), "CRON") // release 2.2 has no such column, and only cron
	text := cmp.Or(s.text("schedule_conf"), s.text("job_cron"))
	if kind == "NONE" {
		return
	}
	trigger, err := s.trigger(kind, text, zone, now)
	switch {
	case err != nil:
		s.note("it has no trigger, and runs only by hand or as a child: %v", err)
	case !s.isRunning() && s.isChild:
		// In xxl-job, stopping a job stops only its schedule, and its parent still starts it.
		// Here a paused child is skipped, so the job is kept live and loses its schedule.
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
		fired, err := s.cronAsItFired(text)
		if err != nil {
			return jobs.Trigger{}, err
		}
		return imports.CronTrigger(fired, cron.Quartz, zone, now)
	case "FIX_RATE":
		seconds, err := strconv.ParseInt(text, 10, 32)
		if err != nil || seconds < 1 {
			return jobs.Trigger{}, fmt.Errorf("its rate, %.40q, is not a number of seconds", text)
		}
		return jobs.Every(time.Duration(seconds) * time.Second), nil
	}
	return jobs.Trigger{}, fmt.Errorf("xxl-job 2.2 to 3.4 do not run the schedule type %.40q", kind)
}
