package executor

import (
	"log/slog"
	"time"

	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/internal/taskname"
	"github.com/punctual/punctual/timeutil"
)

// ScheduleRule runs task at each time of rule, by the wall clock and in the
// clock's location. It never overlaps itself. If several times pass during a run
// or a suspend, one late run stands for them all, and their number is logged.
func (e *ScheduledExecutor) ScheduleRule(rule timeutil.Rule, task Task) (*Future, error) {
	if err := engine.CheckTask(task); err != nil {
		return nil, err
	}
	r := &ruleRunner{engine: e.engine(), task: task, name: taskname.Of(task).String(), rule: engine.GuardedRule{Rule: rule}}
	var err error
	if r.next, err = r.rule.First(r.now()); err != nil {
		return nil, err
	}
	return e.add(engine.Spec{Driver: r, Plan: r.plan(nil)})
}

// ruleRunner drives a task by a rule. Its runs never overlap, so it needs no lock.
type ruleRunner struct {
	engine *engine.Engine
	task   Task
	name   string
	rule   engine.GuardedRule
	next   time.Time
}

func (r *ruleRunner) now() time.Time { return r.engine.Now().On(true) }
func (r *ruleRunner) Name() string   { return r.name }
func (r *ruleRunner) Done()          { r.task = nil }

func (r *ruleRunner) plan(outcome error) engine.Plan {
	return engine.Plan{When: engine.When{Time: r.next, Wall: true}, Repeats: true, Finish: r.next.IsZero(), Err: outcome}
}

func (r *ruleRunner) Run(run *engine.Run, replan bool) error {
	planned := r.next
	r.next = time.Time{} // ends the series if the rule never returns
	if replan {
		r.next = r.rule.Next(r.now())
		run.Entry().Plan(r.plan(nil))
		return nil
	}
	decision := missed.Policy{}.Decide(&r.rule, planned, r.now())
	r.next = decision.Next
	run.Entry().Plan(r.plan(nil))
	run.SetPlanned(decision.Planned)
	if decision.Missed > 0 {
		engine.Warn(r.engine.Logger, "task missed runs", slog.String("task", r.name), slog.Int("missed", decision.Missed))
	}
	return r.task(run)
}

func (r *ruleRunner) End(run *engine.Run, err error) {
	if r.rule.Err != nil {
		run.Entry().Plan(r.plan(r.rule.Err))
		defer r.engine.Report(r.name, run, r.rule.Err)
	} else if r.next.IsZero() {
		run.Entry().Plan(r.plan(err))
	}
	if err != nil {
		r.engine.Report(r.name, run, err)
	}
}
