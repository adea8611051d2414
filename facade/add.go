package facade

import (
	"cmp"
	"errors"

	"github.com/punctual/punctual/internal/argument"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/guard"
)

// draft is a task that is about to be added, or to replace one.
type draft struct {
	timing
	options *definition // nil for a Reschedule, which keeps the task's options and body
	name    string
	body    Task
	held    bool // it must wait for a replan
	over    bool // all its times have passed
}

// add is behind every helper. invalid is what the helper found wrong, if anything.
func (s *Schedule) add(timing *timing, invalid error, body Task, opts []TaskOption) (*Handle, error) {
	if invalid != nil {
		return nil, invalid
	}
	var d draft
	d.timing = *timing
	if err := s.fill(&d, body, opts); err != nil {
		return nil, err
	}
	return s.put(&d)
}

// fill gives a draft its body and options.
func (s *Schedule) fill(d *draft, body Task, opts []TaskOption) (err error) {
	d.body = body
	d.options, d.name, err = s.define(opts)
	return cmp.Or(argument.Task(body), err)
}

// put adds a task, or replaces the one that has its name.
func (s *Schedule) put(d *draft) (*Handle, error) {
	if d.name == "" {
		both := new(struct {
			entry engine.Entry
			task  task
		})
		return s.insert(d, (*Handle)(&both.entry), &both.task, &both.task)
	}
	for {
		if h, exists := s.Lookup(d.name); exists {
			if replaced, err := h.redefine(d); err != nil {
				return nil, err
			} else if replaced {
				return h, nil
			}
		}
		both := new(struct {
			entry engine.Entry
			named namedTask
		})
		both.named.name = d.name
		h, err := s.insert(d, (*Handle)(&both.entry), &both.named.task, &both.named)
		if !errors.Is(err, engine.ErrNameTaken) { // by somebody else meanwhile
			return h, err
		}
	}
}

// insert starts a new task.
func (s *Schedule) insert(d *draft, h *Handle, t *task, driver engine.Driver) (*Handle, error) {
	t.progress = noProgress
	e := edit{task: t, handle: h, name: d.name} // with no lock, as nobody else has it yet
	e.now = s.now(d.options.needsWall(d.kind))
	if err := e.define(d); err != nil {
		return nil, err
	}
	plan := e.plan()
	if d.held {
		plan.Is |= engine.Held
	}
	s.group.Init(h.entry(), &t.home, driver, d.body, plan)
	if err := h.entry().Submit(d.name, e.now.Steady); err != nil {
		return nil, err
	}
	if plan.Is&engine.Held != 0 && !d.held { // the schedule was paused, and a Resume since then did not see it
		h.replan()
	}
	return h, nil
}

// redefine replaces the task by the draft. It reports false if the task takes no new work.
func (h *Handle) redefine(d *draft) (replaced bool, err error) {
	if h.snapshot().Closed() != nil {
		return false, nil
	}
	e := h.edit()
	defer e.unlock()
	e.now = e.schedule.clocks.Now()
	if err := e.define(d); err != nil {
		e.commit(nil)
		return false, err
	}
	return !e.commit(d.body), nil
}

// check returns where the draft's series would begin, and changes nothing. If the
// task is on that series already, it is the same, and may keep its place there.
func (e *edit) check(d *draft) (b beginning, same, keep bool, err error) {
	p := cmp.Or(d.options, e.definition).policy
	if p.shared(d.kind) && e.name == "" {
		return b, false, false, argument.Invalid("name", `""`, "is not enough under a locker: give a repeating task a Name, or make it Local")
	}
	if d.options == nil && e.spent() {
		return b, false, false, ErrEnded
	}
	same = e.definition != nil && e.follows(&d.timing, p)
	if same && (e.hasNext || e.awaitsEnd || d.kind == onceAt) {
		return beginning{e.nominal(), e.span, e.zone}, true, true, nil
	}
	d.atOnce = p.immediately && d.options != nil && !d.kind.repeats()
	b, err = e.first(&d.timing, p)
	return b, same, false, err
}

// define sets the schedule and the options, or on an error changes nothing.
func (e *edit) define(d *draft) error {
	b, same, keep, err := e.check(d)
	if err != nil {
		return err
	}
	e.definition = cmp.Or(d.options, e.definition).with(&d.timing, b)
	if keep {
		e.hasNext = e.hasNext && e.allowsNext()
		return nil
	}
	fresh := d.options != nil && !same
	if fresh && e.progress.count > 0 {
		e.progress.count = 0
	}
	e.kind, e.guard, e.span = d.kind, d.guard, b.span
	e.setNext(b.When)
	switch {
	case d.kind == off:
		e.hasNext = false
	case fresh && e.immediately && d.kind.repeats() && len(e.progress.extra.requests) == 0 && !e.isDue():
		e.ownExtra().requests = []request{{at: e.now.Steady}}
		if d.kind == fixedDelay && !e.onWall {
			e.hasNext, e.awaitsEnd = false, true
		}
		e.countRun()
	}
	return nil
}

// follows reports whether the task is on the given schedule already. A delay
// never is, as it counts from the latest call.
func (e *edit) follows(t *timing, p *policy) bool {
	own := e.timing()
	switch {
	case t.kind != e.kind || t.kind == onceAfter:
		return false
	case t.guard != own.guard || t.initial != own.initial || t.period != own.period:
		return false
	case p.shared(t.kind) != e.shared(t.kind) || !p.start.Equal(e.start):
		return false
	case t.kind == onceAt:
		return p.schedule.clocks.Date(t.at).At == e.span
	case t.kind != calendar:
		return true
	}
	// A label proves nothing. So the new rule is asked what the old one was asked last.
	answer := (&guard.Rule{Rule: t.rule}).Next(e.wallTime(e.span).In(p.location))
	return p.schedule.clocks.Date(answer).At == e.next && t.String() == own.String()
}
