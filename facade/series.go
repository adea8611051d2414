package facade

import (
	"math/rand/v2"
	"time"

	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/internal/replica"
	"github.com/punctual/punctual/timeutil"
)

// lastClaimableFor stands in for the gap after a rule's last time.
const lastClaimableFor = time.Hour

// series is where a task stands in its sequence of planned times. It takes no
// lock and reads no clock.
type series struct {
	timing   timing
	policy   *policy
	location *time.Location
	shared   bool // replicas must agree on its times

	next      engine.When // nominal: before guard and jitter
	jitter    time.Duration
	hasNext   bool
	awaitsEnd bool      // of a run, from which its fixed delay counts
	count     int       // of runs, towards the limit
	floor     time.Time // the last wall time dealt with, which must not come again
	broken    error     // why the rule ended early
}

// begin finds the first time. Having none is an error.
func (s *series) begin(now engine.Instant) error {
	first, err := s.first(now)
	if err != nil {
		return err
	}
	if s.plan(first, now); s.pastEnd(first, now) {
		return engine.Invalid("EndAt", s.policy.end.Format(time.RFC3339), "is before the first run, so the task never fires")
	}
	return nil
}

func (s *series) first(now engine.Instant) (engine.When, error) {
	wall, start := now.On(true), s.policy.start
	from := latest(latest(wall, s.floor), start.Add(-1))
	var first engine.When
	switch kind := s.timing.kind; {
	case kind == calendar:
		at, err := (&engine.GuardedRule{Rule: s.timing.rule}).First(from.In(s.location))
		return engine.When{Time: at, Wall: true}, err
	case s.timing.repeats() && (s.shared && kind == interval || !start.IsZero()):
		if start.IsZero() {
			if start = time.Unix(0, 0); s.timing.initial != s.timing.period && s.timing.initial > 0 {
				from = latest(from, wall.Add(s.timing.initial-1))
			}
		} else if start.Equal(wall) && wall.After(s.floor) {
			from = wall.Add(-1)
		}
		grid, err := timeutil.Every(s.timing.period, start)
		if err != nil {
			return first, err
		}
		return engine.When{Time: grid.Next(from.In(wall.Location())), Wall: true}, nil
	case s.policy.immediately && !s.timing.repeats():
		return engine.When{Time: now.Steady}, nil
	case kind == onceAt:
		first = engine.When{Time: s.timing.at(), Wall: true}
	default:
		first = engine.When{Time: now.Steady.Add(s.timing.initial)}
	}
	if !start.IsZero() && now.Convert(first, true).Before(start) {
		first = engine.When{Time: start, Wall: true}
	}
	return first, nil
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// plan makes next the next time, if the end and the limit allow it.
func (s *series) plan(next engine.When, now engine.Instant) {
	s.next, s.jitter, s.awaitsEnd = next, 0, false
	s.hasNext = s.allows(next, now)
	if s.policy.jitter > 0 && s.shared { // the same on every replica, or one would come after the lock is gone
		s.jitter = replica.Jitter(s.policy.name, next.Time.Add(s.timing.guard), s.policy.jitter)
	} else if s.policy.jitter > 0 {
		s.jitter = rand.N(s.policy.jitter)
	}
}

func (s *series) allows(next engine.When, now engine.Instant) bool {
	return !s.spent() && !s.pastEnd(next, now)
}

func (s *series) spent() bool { return s.policy.limit > 0 && s.count >= s.policy.limit }

func (s *series) pastEnd(when engine.When, now engine.Instant) bool {
	return !s.policy.end.IsZero() && now.Convert(when, true).After(s.policy.end)
}

// due returns when the next run should start.
func (s *series) due() engine.When {
	return engine.When{Time: s.next.Time.Add(s.timing.guard).Add(s.jitter), Wall: s.next.Wall}
}

func (s *series) isDue(now engine.Instant) bool {
	return s.hasNext && !s.due().Time.After(now.On(s.next.Wall))
}

// tick is a planned time that has come, standing for any that were missed before it.
type tick struct {
	run       bool
	missed    int
	planned   time.Time // by the wall clock, with the guard
	due       time.Time // by the steady clock, with the jitter too
	following time.Time // when the rule's next time is due at the latest; only on the wall clock
}

// take deals with the time that is due, and moves on.
func (s *series) take(policy missed.Policy, now engine.Instant) tick {
	if s.timing.kind == interval && !s.shared { // only a start date is on the wall clock
		s.next = engine.When{Time: now.Convert(s.next, false)}
	}
	onWall := s.next.Wall
	reached := now.On(onWall).Add(-s.timing.guard).Add(-s.jitter)
	if end := s.policy.end; !end.IsZero() {
		if over := reached.Sub(now.Convert(engine.When{Time: end, Wall: true}, onWall)); over > 0 {
			reached, policy.Threshold = reached.Add(-over), policy.Threshold-over
		}
	}
	d := policy.Decide(s.rule(), s.next.Time, reached)
	s.next.Time = d.Planned
	t := tick{run: d.Run, missed: d.Missed, due: now.Convert(s.due(), false)}
	t.planned = now.Convert(s.next, true).Add(s.timing.guard)
	if onWall {
		if s.floor, t.following = d.Planned, d.Next; d.Next.IsZero() {
			t.following = d.Planned.Add(lastClaimableFor)
		}
		t.following = t.following.Add(s.timing.guard).Add(s.policy.jitter)
	}
	if s.hasNext = false; !d.Next.IsZero() {
		s.plan(engine.When{Time: d.Next, Wall: onWall}, now)
	}
	s.awaitsEnd = s.timing.kind == fixedDelay
	return t
}

func (s *series) rule() timeutil.Rule {
	switch {
	case s.timing.kind == calendar:
		return (*seriesRule)(s)
	case s.timing.kind == interval:
		return (*spacing)(&s.timing.period)
	}
	return instant{}
}

// seriesRule is a series' calendar rule, guarded and in its location.
type seriesRule series

func (s *seriesRule) Period() time.Duration { return missed.Period(s.timing.rule) }

func (s *seriesRule) Next(after time.Time) time.Time {
	rule := engine.GuardedRule{Rule: s.timing.rule}
	defer func() { // also if it calls Goexit
		if rule.Err != nil {
			s.broken, s.hasNext = rule.Err, false
		}
	}()
	return rule.Next(after.In(s.location))
}

// countRun counts a run towards the limit.
func (s *series) countRun() {
	if s.count++; s.spent() {
		s.hasNext, s.awaitsEnd = false, false
	}
}

// restart begins again from the present, after the wall clock was corrected.
func (s *series) restart(now engine.Instant) {
	if s.hasNext && s.next.Wall {
		s.floor = time.Time{}
		s.hasNext = s.begin(now) == nil && s.hasNext
	}
}
