package facade

import "github.com/punctual/punctual/internal/engine"

// A plain task has no options and follows no calendar. The engine runs it as it
// would for an executor, and it gets a driver only when it needs one.

func (s *Schedule) canBePlain(timing timing) bool {
	return !timing.repeats() || timing.kind != calendar && s.locker == nil && s.elector == nil
}

func (s *Schedule) addPlain(timing timing, body Task) (*Handle, error) {
	spec := engine.Spec{Task: body, Plan: engine.Plan{Repeats: timing.repeats()}}
	if timing.kind == onceAt {
		spec.When = engine.When{Time: timing.at(), Wall: true}
	} else {
		spec.Time = s.engine.Steady().Add(timing.initial)
		spec.Interval = engine.Interval{Period: timing.period, AfterEnd: timing.kind == fixedDelay, OwnDelay: timing.initial != timing.period}
	}
	entry, err := s.group.Add(spec)
	return (*Handle)(entry), err
}

// adopter is a schedule as an engine.Adopter.
type adopter Schedule

func (s *adopter) Paused() bool { return s.paused.Load() }
func (s *adopter) Done()        { s.patrol.stop() }

func (s *adopter) Starting(repeats bool) bool {
	if repeats {
		(*Schedule)(s).callPatrol()
	}
	return len(s.listeners)+len(s.middleware) > 0 || s.Paused()
}

func (s *adopter) Adopt(entry *engine.Entry, past engine.Past) engine.Driver {
	t := (*Schedule)(s).newTask(past.Task, defaultPolicy)
	t.entry, t.function, t.location, t.timing = entry, past.Function, s.location, timingOf(past.Interval)
	t.next, t.awaitsEnd = past.Next, past.AfterEnd && past.Run != nil
	t.hasNext = !t.awaitsEnd && (t.timing.repeats() || past.Runs == 0 && past.Run == nil)
	if past.Next.Wall && !t.hasNext {
		t.floor = past.Next.Time
	}
	if past.Runs > 0 {
		t.history.runs = past.Runs - 1
		t.history.record(&attempt{began: past.LastBegan}, nil, past.LastBegan.Steady.Add(past.LastTook))
	}
	if past.Run != nil {
		a := &attempt{planned: past.Run.Planned(), number: 1, policy: defaultPolicy, run: past.Run, started: true}
		a.began, a.taken, a.patience = past.Began, past.Began.Steady, t.patienceLocked(a, past.Began)
		t.active.start(a)
	}
	return t
}

func timingOf(i engine.Interval) timing {
	if i.Period == 0 {
		return timing{}
	}
	t := every(i.Period)
	if i.AfterEnd {
		t.kind = fixedDelay
	}
	if i.OwnDelay {
		t.initial = 0 // by now it only matters that it differs from the period
	}
	return t
}
