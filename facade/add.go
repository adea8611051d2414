package facade

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/internal/engine"
)

// add is behind every helper. invalid is what the helper found wrong, if anything.
func (s *Schedule) add(timing timing, invalid error, body Task, opts []TaskOption) (*Handle, error) {
	p, err := newPolicy(opts)
	if err = cmp.Or(invalid, engine.CheckTask(body), err); err != nil {
		return nil, err
	}
	if len(opts) == 0 && s.canBePlain(timing) {
		return s.addPlain(timing, body)
	}
	for {
		var previous *task
		var predecessor *engine.Entry
		if p.name != "" {
			previous = s.named(p.name)
		}
		if previous != nil {
			predecessor = previous.entry
			if replaced, err := previous.redefine(timing, p, body); err != nil {
				return nil, err
			} else if replaced {
				return (*Handle)(predecessor), nil
			}
		}
		t, now := s.newTask(body, p), s.engine.Now()
		if err := t.defineLocked(timing, p, true, now); err != nil { // nobody else has t yet
			return nil, err
		}
		plan := t.planLocked(now)
		t.entry = s.group.New(engine.Spec{Driver: t, Plan: plan})
		if p.name != "" && !s.rename(p.name, previous, t) {
			continue // somebody else added this name meanwhile
		}
		// A predecessor has ended, but its last run may still be going.
		if err := t.entry.Submit(predecessor); err != nil {
			return nil, err
		}
		if plan.Hold { // the schedule was paused, and a Resume since then did not see t
			t.replan()
		}
		return (*Handle)(t.entry), nil
	}
}

// redefine replaces the task's schedule and, unless they are nil, its policy and
// body. It reports false if the task takes no new work.
func (t *task) redefine(timing timing, p *policy, body Task) (replaced bool, err error) {
	if t.entry.Closed() != nil {
		return false, nil
	}
	alive := t.change(func(now engine.Instant) {
		if err = t.defineLocked(timing, cmp.Or(p, t.policy), p != nil, now); err == nil && body != nil {
			t.body.Store(new(body))
		}
	})
	return alive, err
}

// defineLocked sets the schedule and policy, or on an error changes nothing.
// adding is false for a Reschedule, which keeps the count and ignores Immediately.
func (t *task) defineLocked(timing timing, p *policy, adding bool, now engine.Instant) error {
	s := t.schedule
	next := series{
		timing: timing, policy: p, location: cmp.Or(p.location, s.location), floor: t.floor,
		shared: s.locker != nil && timing.repeats() && !p.local,
	}
	if next.shared && p.name == "" {
		return engine.Invalid("name", `""`, "is not enough under a locker: give a repeating task a Name, or make it Local")
	}
	unchanged := t.location != nil && sameZone(t.location, next.location, now.Wall) &&
		t.shared == next.shared && t.policy.start.Equal(p.start) && t.timing.equal(timing)
	putOff := !adding && timing.kind == onceAfter
	if unchanged && !putOff && (t.hasNext || t.awaitsEnd || timing.kind == onceAt) {
		t.policy = p
		t.hasNext = t.hasNext && t.allows(t.next, now)
		return nil
	}
	if !adding || unchanged && timing.repeats() {
		next.count = t.count
	}
	if !adding && p.immediately {
		later := *p
		later.immediately, next.policy = false, &later
	}
	if err := next.begin(now); err != nil {
		return err
	}
	t.series = next
	if next.policy.immediately && timing.repeats() && !unchanged && len(t.requests) == 0 && !t.isDue(now) {
		t.requests = append(t.requests, request{at: now.Steady})
		if timing.kind == fixedDelay && !t.next.Wall {
			t.hasNext, t.awaitsEnd = false, true
		}
		t.countRun()
	}
	return nil
}

// sameZone compares offsets too, as fixed zones often have no name.
func sameZone(a, b *time.Location, now time.Time) bool {
	_, offsetA := now.In(a).Zone()
	_, offsetB := now.In(b).Zone()
	return a.String() == b.String() && offsetA == offsetB
}
