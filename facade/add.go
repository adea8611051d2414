package facade

import (
	"cmp"
	"errors"
	"time"

	"github.com/punctual/punctual/internal/argument"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
)

// draft is a task that is about to be added, or to replace one.
type draft struct {
	timing
	policy     *policy
	references *references
	name       string
	body       Task // nil for a Reschedule, which keeps the task's body and options
}

// add is behind every helper. invalid is what the helper found wrong with its arguments, if anything.
func (s *Schedule) add(timing *timing, invalid error, body Task, opts []TaskOption) (*Handle, error) {
	if invalid != nil {
		return nil, invalid
	}
	d := draft{timing: *timing, body: body}
	if err := cmp.Or(argument.Task(body), s.applyOptions(&d, opts)); err != nil {
		return nil, err
	}
	t, err := s.put(&d, (*engine.Entry).Submit)
	return (*Handle)(t), err
}

// submitter hands a new entry to the engine.
type submitter func(entry *engine.Entry, first engine.Plan, now time.Duration) error

// put redefines the task that has the draft's name. If there is none, it submits a new one.
func (s *Schedule) put(d *draft, submit submitter) (*task, error) {
	for {
		if t := s.lookup(d.name); t != nil {
			accepted, err := t.redefine(d)
			if err != nil {
				return nil, err
			}
			if accepted {
				return t, nil
			}
		}
		now := s.now(d.policy.needsWall(d.kind))
		t, first, err := s.prepare(d, now)
		if err == nil {
			err = submit(&t.entry, first, now.Steady)
		}
		if err == nil {
			s.catchUpWithPause(t, first)
			return t, nil
		}
		if !errors.Is(err, engine.ErrNameTaken) { // else somebody added the name meanwhile, so redefine theirs
			return nil, err
		}
	}
}

// prepare makes a task of a draft, and returns it with its first plan. It does not submit it.
func (s *Schedule) prepare(d *draft, now clocks.Instant) (*task, engine.Plan, error) {
	e := edit{view: view{s.newTask(d.name, d.body), now}} // with no lock, as nobody else has the task yet
	if err := e.define(d); err != nil {
		return nil, engine.Plan{}, err
	}
	return e.task, e.plan(), nil
}

// catchUpWithPause is for a task that was just submitted. A Pause or Resume of the
// schedule since its first plan was made could not find it, and so did not replan it.
func (s *Schedule) catchUpWithPause(t *task, first engine.Plan) {
	if first.Next == engine.Untimed || s.paused.Load() {
		t.replan()
	}
}

// redefine makes the task follow the draft. It returns false if the task has ended or
// its schedule has stopped.
func (t *task) redefine(d *draft) (accepted bool, err error) {
	e := t.edit()
	defer e.unlock()
	if t.entry.Closed() != nil {
		return false, nil
	}
	if d.body == nil {
		if e.limitReached() {
			return false, ErrEnded
		}
		d.policy, d.references = e.policy, e.references
	}
	if d.policy.needsWall(d.kind) {
		e.now = e.schedule.clocks.Now()
	}
	if err := e.define(d); err != nil {
		return false, err
	}
	return e.commit(d.body), nil
}

// define gives the task the draft's schedule and options. On an error it changes nothing.
func (e *edit) define(d *draft) error {
	var b beginning
	if err := e.findBeginning(d, &b); err != nil {
		return err
	}
	old := e.definition
	e.definition = e.redefined(d, &b)
	if b.keepsPlace {
		e.applyOptionsToNext(old.policy)
		return nil
	}
	e.kind = d.kind
	// A Reschedule goes on counting towards Limit, and does not repeat Immediately. An add starts over.
	startsOver := d.body != nil && !b.sameSchedule
	if startsOver && e.progress != nil {
		e.progress.counted = 0
	}
	if startsOver && !d.kind.repeats() {
		e.supersedeRuns() // else the old body's retries would hold up the new body, perhaps past a shutdown
	}
	if d.kind == off {
		e.phase = switchedOff
		return nil
	}
	e.moveTo(b.When, b.gap)
	if !b.keepsJitter {
		e.drawJitter()
	}
	if startsOver && e.immediately && d.kind.repeats() && len(e.requests()) == 0 {
		e.requestImmediateRun(&b)
	}
	return nil
}

// applyOptionsToNext is for a task that keeps its next time, and may have new options.
func (e *edit) applyOptionsToNext(old *policy) {
	if e.phase != scheduled {
		return
	}
	if !e.allowsNext() { // the new EndAt or Limit forbids the time that it had
		e.phase = exhausted
		return
	}
	// Once the planned time has come, the run keeps the jitter that it is waiting for. A new
	// one might have passed already, and a replica that is late for its claim skips the run.
	boundChanged := e.jitter != old.jitter || e.jitter > 0 && !e.end.Equal(old.end)
	if boundChanged && e.planned().At > e.now.On(e.onWall) {
		e.drawJitter()
	}
}

// requestImmediateRun carries out [Immediately] for a task that repeats.
func (e *edit) requestImmediateRun(b *beginning) {
	if e.phase == scheduled && !b.keepsJitter && e.planned().At <= e.now.On(e.onWall) { // the first planned time is due now, and serves as that run
		e.editProgress().jitter = 0
		return
	}
	e.editExtra().requests = []request{{at: e.now.Steady}}
	if e.kind == fixedDelay && !e.onWall { // with no StartAt, the first delay counts from that run's end
		e.phase = awaitingEnd
	}
	e.countRun()
}
