package facade

import (
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
)

// view is a task, locked, at one instant. Its methods answer questions and change nothing.
type view struct {
	*task
	now clocks.Instant
}

// edit is a view through which the task is changed. A change that may alter the
// task's plan ends with commit, which tells the engine when the task next needs a worker.
type edit struct {
	view
	outbox []func() // calls of listeners and the logger, which must wait for unlock
}

// view locks the task and reads the clock. The caller unlocks task.mu.
func (t *task) view() view {
	t.mu.Lock()
	return view{t, t.schedule.now(t.onWall || t.needsWall(t.kind))}
}

// viewNow is view for a caller that shows times to the user, and so always reads the wall clock.
func (t *task) viewNow() view {
	t.mu.Lock()
	return view{t, t.schedule.clocks.Now()}
}

// edit locks the task and reads the clock. The caller defers unlock.
func (t *task) edit() edit { return edit{view: t.view()} }

// commit gives the entry the task's plan and, unless body is nil, a new body. It
// returns false if the task has ended, or a shutdown now ends it.
func (e *edit) commit(body Task) (accepted bool) {
	e.startRest()
	accepted = e.entry.Plan(e.plan(), body)
	e.enforceReplacement(accepted)
	return accepted
}

// commitRun is commit for the worker that is about to start an attempt. It returns
// the body to call, or nil if Cancel or a shutdown came first.
func (e *edit) commitRun(w *engine.Worker) Task {
	body, accepted := w.Begin(e.plan())
	e.enforceReplacement(accepted)
	return body
}

// unlock releases the task, and then makes the reports that the edit has collected.
func (e *edit) unlock() {
	e.mu.Unlock()
	for _, report := range e.outbox {
		report()
	}
}

// replan commits with no change to the task. It is for when the schedule's pause has
// changed, or the time has come for ReplaceOverlap to cancel an attempt.
func (t *task) replan() {
	e := t.edit()
	defer e.unlock()
	e.commit(nil)
}
