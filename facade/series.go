package facade

import (
	"math/rand/v2"
	"time"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/internal/replica"
	"github.com/punctual/punctual/internal/timemath"
)

// A task's next time has three forms. The nominal time is what its rule or period
// gives. The planned time adds the guard delay, and is what the task and its events
// see. The due time adds jitter too, and is when the run starts.

func (t *task) nominal() clocks.When { return clocks.When{At: t.next, Wall: t.onWall} }
func (v *view) planned() clocks.When { return v.delayedBy(v.guardDelay()) }

func (v *view) due() clocks.When {
	delay := v.guardDelay()
	if v.progress != nil {
		delay = timemath.Add(delay, v.progress.jitter)
	}
	return v.delayedBy(delay)
}

func (v *view) isDue() bool { return v.phase == scheduled && v.due().At <= v.now.On(v.onWall) }

func (t *task) guardDelay() time.Duration {
	if t.calendar == nil {
		return 0
	}
	return t.calendar.guard
}

// delayedBy adds d to the nominal time, but stops at the task's EndAt.
func (v *view) delayedBy(d time.Duration) clocks.When {
	when := v.nominal()
	if d > 0 {
		when.At = timemath.Add(when.At, min(d, max(v.untilEnd(when, v.policy), 0)))
	}
	return when
}

// untilEnd returns how long before the policy's EndAt a time is: negative if it is after.
func (v *view) untilEnd(when clocks.When, p *policy) time.Duration {
	if p.end.IsZero() {
		return never
	}
	return timemath.Add(p.schedule.clocks.Date(p.end).At, -v.now.WallAt(when))
}

// jitterBound returns the most by which jitter may delay the next run.
func (v *view) jitterBound() time.Duration {
	if v.jitter == 0 {
		return 0
	}
	return min(v.jitter, v.untilEnd(v.planned(), v.policy))
}

// allowsNext reports whether Limit and EndAt let the task have a run at task.next.
func (v *view) allowsNext() bool { return !v.limitReached() && v.untilEnd(v.nominal(), v.policy) >= 0 }

func (t *task) limitReached() bool { return t.limit > 0 && t.readProgress().counted >= t.limit }

// after returns the steady time that is d from now.
func (v *view) after(d time.Duration) clocks.When {
	return clocks.When{At: timemath.Add(v.now.Steady, d)}
}

func (v *view) wallTime(at time.Duration) time.Time {
	return v.now.Time(clocks.When{At: at, Wall: true})
}

// isDistant reports whether a time is so far away that it may not have fitted in a Duration.
func isDistant(at time.Duration) bool { return at.Abs() > never/2 }

// show returns a time of the task as the user should see it, in the task's zone. A distant
// time may have been cut to fit a Duration, so that one is taken from the calendar again.
func (v *view) show(when clocks.When) time.Time {
	switch {
	case !when.Wall:
		return v.now.Time(when)
	case !isDistant(when.At) || v.calendar == nil:
		return v.now.Time(when).In(v.zone)
	case v.kind == onceAt:
		return time.Time(v.calendar.rule.(oneDate))
	}
	return v.calendar.in(v.location).Next(v.wallTime(v.next - v.gap))
}

// setNext makes a time the task's next, and draws its jitter. If Limit or EndAt
// forbids a run then, the task is exhausted.
func (e *edit) setNext(next clocks.When, gap time.Duration) {
	e.moveTo(next, gap)
	e.drawJitter()
}

// moveTo is setNext that leaves the jitter as it is.
func (e *edit) moveTo(next clocks.When, gap time.Duration) {
	e.next, e.onWall, e.gap, e.phase = next.At, next.Wall, gap, scheduled
	if !e.allowsNext() {
		e.phase = exhausted
	}
}

// drawJitter chooses by how much the next run is delayed.
func (e *edit) drawJitter() {
	bound := e.jitterBound()
	if e.isShared(e.kind) && bound != e.readExtra().drawnBound {
		e.editExtra().drawnBound = bound
	}
	switch {
	case bound > 0 && e.isShared(e.kind): // the same on every replica, or a late one would find the claim expired
		e.editProgress().jitter = replica.Jitter(e.name(), e.now.Time(e.planned()), bound)
	case bound > 0:
		e.editProgress().jitter = rand.N(bound)
	case e.progress != nil:
		e.progress.jitter = 0
	}
}

// startRest begins a fixed delay's wait for its next run, once no run is under way or waiting.
func (e *edit) startRest() {
	if e.phase == awaitingEnd && e.unfinished() == 0 && len(e.requests()) == 0 {
		e.setNext(e.after(e.gap), e.gap)
	}
}

// countRun counts a run towards the task's Limit.
func (t *task) countRun() {
	t.editProgress().counted++
	if t.limitReached() {
		t.phase = exhausted
	}
}

// tick is a planned time that has come, or a request.
type tick struct {
	runs    bool // false if the missed-run policy gives it no run
	missed  int  // planned times that get no run: those before it, and itself unless it runs
	planned time.Time
	due     time.Duration // on the steady clock
	manual  bool          // it is a request by RunNow

	// overlapped says that the time came during a run which has ended since. That happens
	// when no worker was free to look at the task sooner. SkipOverlap still skips it.
	overlapped bool

	// Only for a time that replicas share.
	following   time.Time // when the time after it is due at the latest
	jitterBound time.Duration
}

// A replica may claim a planned time until about the next one. A rule's last time has
// no next, so it may be claimed for lastClaimableFor.
const lastClaimableFor = time.Hour

// advance is for a task that is due. It lets the missed-run policy choose among the
// times that have passed, describes that one in t, and moves the task on to the next.
func (e *edit) advance(policy missed.Policy, t *tick) {
	dates := e.schedule.clocks
	if e.kind == interval && !e.isShared(e.kind) { // its first time may be a StartAt, but periods follow the steady clock
		e.next, e.onWall = e.now.SteadyAt(e.nominal()), false
	}
	d := e.decide(policy)
	e.next = dates.Date(d.Planned).At
	e.showIn(d.Planned.Location())
	*t = tick{runs: d.Run, missed: d.Missed, planned: e.show(e.planned()), due: e.now.SteadyAt(e.due())}
	if e.onWall {
		e.editProgress().dealtWith = e.next
	}
	if e.onWall && e.isShared(e.kind) {
		following := d.Next
		if following.IsZero() {
			following = d.Planned.Add(lastClaimableFor)
		}
		t.following, t.jitterBound = following.Add(e.guardDelay()).Add(e.jitter), e.jitterBound()
		if d.Missed == 0 { // this is the time that the jitter was drawn for, perhaps under options that have changed since
			t.jitterBound = e.readExtra().drawnBound
		}
	}
	switch {
	case e.kind == fixedDelay:
		e.phase = awaitingEnd
	case d.Next.IsZero():
		e.phase = exhausted
	case e.kind == interval:
		e.setNext(clocks.When{At: timemath.Add(e.next, e.gap), Wall: e.onWall}, e.gap)
	default:
		next := dates.Date(d.Next)
		e.showIn(d.Next.Location())
		e.setNext(next, next.At-e.next)
	}
}

// decide applies a missed-run policy to the task's times from task.next until now. If the
// task's rule fails, it notes the error and ends the series.
func (e *edit) decide(policy missed.Policy) missed.Decision {
	// A nominal time has come only once its guard delay and jitter have passed too.
	reached := e.now.On(e.onWall) - (e.due().At - e.next)
	// Times after EndAt are neither run nor missed, so the policy must look no further. Its
	// threshold shrinks by as much, so that lateness is still measured up to the present.
	if over := -e.untilEnd(clocks.When{At: reached, Wall: e.onWall}, e.policy); over > 0 {
		reached, policy.Threshold = reached-over, policy.Threshold-over
	}
	// Decide takes dates. For an interval or a one-shot it only compares them and adds to
	// them, so it does no harm that a steady time is converted as if it were a wall time.
	first, last := e.wallTime(e.next), e.wallTime(reached)
	switch e.kind {
	case interval:
		return policy.Decide((*spacing)(&e.gap), first, last)
	case byCalendar:
		rule := e.calendar.in(e.location)
		defer func() { // also if the rule calls Goexit
			if rule.Err != nil {
				e.endByRuleError(rule.Err)
			}
		}()
		return policy.Decide(rule, first.In(e.zone), last)
	}
	return policy.Decide(oneDate{}, first, last)
}

// showIn changes the zone in which times are shown, for a rule that gives them in several.
func (t *task) showIn(zone *time.Location) {
	if t.kind == byCalendar && t.zone != zone {
		want := *t.definition
		want.zone = zone
		t.definition = want.shared()
	}
}
