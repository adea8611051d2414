package facade

import (
	"errors"
	"slices"
	"time"

	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/timeutil"
)

// Info is a task at one instant.
type Info struct {
	Handle   *Handle
	Name     string // the task's name, else its function's name
	Tags     []string
	Schedule string    // in words
	Next     time.Time // as Handle.Next
	Paused   bool
	Running  int // attempts under way

	// Of the attempt that ended last.
	LastRun      time.Time // when it started
	LastDuration time.Duration
	LastError    error

	Runs     int // attempts that have ended
	Failures int // those among them that failed
	Misses   int // planned times that passed with no run of their own
	Skips    int // runs held back by an overlap, a pause or another replica
}

// Info describes the task, also after it has completed. By then, a delayed
// one-shot with no options may have lost its function's name.
func (h *Handle) Info() Info {
	t := h.view()
	return t.schedule.info(h, engine.Snapshot{Driver: t, Next: h.Next()})
}

// Tasks describes every task that has not ended, soonest first. Those with no
// next time come last.
func (s *Schedule) Tasks() []Info {
	entries := s.group.List()
	infos := make([]Info, 0, len(entries))
	for _, entry := range entries {
		snapshot := entry.Snapshot()
		if snapshot.Driver == nil && snapshot.Repeats { // a plain one-shot has no more to tell
			snapshot.Driver = entry.Peek()
		}
		if !snapshot.Ending {
			infos = append(infos, s.info((*Handle)(entry), snapshot))
		}
	}
	return infos
}

func (s *Schedule) info(h *Handle, snapshot engine.Snapshot) Info {
	info := Info{Handle: h, Name: snapshot.Name(), Schedule: timing{}.String(), Next: snapshot.Next, Paused: s.paused.Load()}
	if snapshot.Running {
		info.Running = 1
	}
	if t, ok := snapshot.Driver.(*task); ok {
		t.mu.Lock()
		defer t.mu.Unlock()
		past := &t.history
		info.Tags, info.Schedule = slices.Clone(t.policy.tags), t.timing.String()
		info.Paused, info.Running = t.pausedLocked(), t.active.running()
		info.LastRun, info.LastDuration, info.LastError = past.lastStart, past.lastDuration, past.outcome
		if t.timing.kind == calendar && past.runs > 0 { // as Next is
			info.LastRun = info.LastRun.In(t.location)
		}
		info.Runs, info.Failures, info.Misses, info.Skips = past.runs, past.failures, past.misses, past.skips
	}
	return info
}

// Handles is several tasks, to control together.
type Handles []*Handle

// All returns every task that has not ended.
func (s *Schedule) All() (handles Handles) {
	for _, entry := range s.group.List() {
		if !entry.Snapshot().Ending {
			handles = append(handles, (*Handle)(entry))
		}
	}
	return handles
}

// Tagged returns the tasks that have any of the tags.
func (s *Schedule) Tagged(tags ...string) Handles {
	return slices.DeleteFunc(s.All(), func(h *Handle) bool {
		t, ok := h.entry().Snapshot().Driver.(*task)
		if !ok {
			return true
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		return !slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(t.policy.tags, tag) })
	})
}

// Pause pauses each task.
func (hs Handles) Pause() {
	for _, h := range hs {
		h.Pause()
	}
}

// Resume resumes each task.
func (hs Handles) Resume() {
	for _, h := range hs {
		h.Resume()
	}
}

// Cancel cancels each task, and returns for how many that prevented a run.
func (hs Handles) Cancel() (prevented int) {
	for _, h := range hs {
		if h.Cancel() {
			prevented++
		}
	}
	return prevented
}

// RunNow asks each task for a run, and joins the errors.
func (hs Handles) RunNow() error { return hs.each((*Handle).RunNow) }

// Reschedule reschedules each task, and joins the errors.
func (hs Handles) Reschedule(rule timeutil.Rule) error {
	return hs.each(func(h *Handle) error { return h.Reschedule(rule) })
}

func (hs Handles) each(do func(*Handle) error) error {
	errs := make([]error, len(hs))
	for i, h := range hs {
		errs[i] = do(h)
	}
	return errors.Join(errs...)
}
