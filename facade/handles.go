package facade

import (
	"errors"
	"math"
	"slices"

	"github.com/punctual/punctual/timeutil"
)

// Handles is several tasks, to control together.
type Handles []*Handle

// All returns every task that has not ended, soonest first.
func (s *Schedule) All() Handles { return s.handles(Query{}.matches) }

// Tagged returns those that have any of the tags.
func (s *Schedule) Tagged(tags ...string) Handles {
	return s.handles(func(t *task) bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(t.tags, tag) })
	})
}

func (s *Schedule) handles(match func(*task) bool) (handles Handles) {
	snapshots, _ := s.list(math.MaxInt, match)
	for _, snapshot := range snapshots {
		handles = append(handles, (*Handle)(taskOf(snapshot.Entry)))
	}
	return handles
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
func (hs Handles) Cancel() (prevented int) { return hs.count((*Handle).Cancel) }

// Interrupt is Cancel, and also cancels the contexts of runs under way.
func (hs Handles) Interrupt() (prevented int) { return hs.count((*Handle).Interrupt) }

func (hs Handles) count(do func(*Handle) bool) (n int) {
	for _, h := range hs {
		if do(h) {
			n++
		}
	}
	return n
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
