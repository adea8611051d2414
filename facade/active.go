package facade

import (
	"slices"
	"sort"

	"github.com/punctual/punctual/internal/engine"
)

// active is a task's attempts that have begun and not finished. With overlap
// allowed there may be thousands, so nothing done for each run looks at them all.
type active struct {
	holder   *attempt                 // running, and holding the entry
	released map[*engine.Run]*attempt // running while the entry goes on
	retries  []*attempt               // waiting to try again, soonest first
}

func (s *active) running() int {
	if s.holder != nil {
		return len(s.released) + 1
	}
	return len(s.released)
}

func (s *active) count() int { return s.running() + len(s.retries) }

func (s *active) eachRunning(visit func(*attempt)) {
	if s.holder != nil {
		visit(s.holder)
	}
	for _, a := range s.released {
		visit(a)
	}
}

func (s *active) start(a *attempt) {
	if !a.released {
		s.holder = a
		return
	}
	if s.released == nil {
		s.released = map[*engine.Run]*attempt{}
	}
	s.released[a.run] = a
}

// end takes out the attempt that run was for, if any.
func (s *active) end(run *engine.Run) (a *attempt) {
	if s.holder != nil && s.holder.run == run {
		a, s.holder = s.holder, nil
		return a
	}
	a = s.released[run]
	delete(s.released, run)
	return a
}

func (s *active) retry(a *attempt) {
	later := sort.Search(len(s.retries), func(i int) bool { return s.retries[i].due.After(a.due) })
	s.retries = slices.Insert(s.retries, later, a)
}

// dueRetry takes out the first attempt that waits, if its time has come.
func (s *active) dueRetry(now engine.Instant) (a *attempt) {
	if len(s.retries) == 0 || s.retries[0].due.After(now.Steady) {
		return nil
	}
	a, s.retries[0], s.retries = s.retries[0], nil, s.retries[1:]
	return a
}
