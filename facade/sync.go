package facade

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/punctual/punctual/internal/argument"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/timeutil"
)

// Spec is a task for [Schedule.Sync]: the arguments of [Schedule.Add], and a [Name].
type Spec struct {
	Name    string
	Rule    timeutil.Rule
	Task    Task
	Options []TaskOption
}

// Sync makes the tasks that have the tag exactly specs, as after reading them
// from a file. It adds those that are new and tags them, replaces those whose
// names it has already, and cancels the rest. A task whose rule is unchanged
// keeps its next time, and a spec whose times have all passed gets no task.
// Attempts under way go on.
//
// If any spec is bad, nothing changes, and the error names each one that is. A
// name is bad if it comes twice, or belongs to a task without the tag.
//
// Nothing changes either if a bounded executor has no room for the result. The error
// is then executor.ErrRejected, whatever its rejection policy.
func (s *Schedule) Sync(tag string, specs ...Spec) error {
	if err := argument.NotBlank("tag", tag); err != nil {
		return err
	}
	s.syncing.Lock()
	defer s.syncing.Unlock()
	for {
		changes, err := s.checkSpecs(tag, specs)
		if err == nil {
			err = s.applyChanges(tag, changes)
		}
		if !errors.Is(err, engine.ErrNameTaken) { // else somebody added one of the names since the check
			return err
		}
	}
}

// syncChanges is what a Sync is about to do.
type syncChanges struct {
	add     []engine.Submission
	replace []*draft
	keep    map[string]bool // by the name of each spec, whether it is to have a task
}

// checkSpecs works out what Sync must do, and changes nothing.
func (s *Schedule) checkSpecs(tag string, specs []Spec) (*syncChanges, error) {
	changes := &syncChanges{keep: make(map[string]bool, len(specs))}
	var errs []error
	for _, spec := range specs {
		if err := s.checkSpec(tag, spec, changes); err != nil {
			errs = append(errs, fmt.Errorf("task %q: %w", spec.Name, err))
		}
	}
	return changes, errors.Join(errs...)
}

func (s *Schedule) checkSpec(tag string, spec Spec, changes *syncChanges) error {
	if _, seen := changes.keep[spec.Name]; seen {
		return argument.Invalid("name", strconv.Quote(spec.Name), "comes twice")
	}
	changes.keep[spec.Name] = true
	d := &draft{timing: *byRule(spec.Rule), body: spec.Task}
	opts := slices.Concat([]TaskOption{Tags(tag)}, spec.Options, []TaskOption{Name(spec.Name)})
	if err := cmp.Or(argument.Task(spec.Task), s.applyOptions(d, opts)); err != nil {
		return err
	}
	now := s.clocks.Now()
	err := s.checkDraft(tag, d, now, changes)
	if errors.Is(err, guard.ErrNeverFires) {
		// A spec whose times have all passed gets no task, but one that never had any, such as
		// 30 February, is an error. To tell them apart, try adding it as if it were long ago.
		const longAgo = 50 * 365 * 24 * time.Hour
		now.Steady, now.Wall = now.Steady-longAgo, now.Wall-longAgo
		if _, _, errLongAgo := s.prepare(d, now); errLongAgo == nil {
			changes.keep[spec.Name] = s.isFinishing(spec.Name)
			return nil
		}
	}
	return err
}

// isFinishing reports whether the named task has had its last planned time. It ends by itself
// after that run, and to cancel it would only take away the run's retries.
func (s *Schedule) isFinishing(name string) bool {
	t := s.lookup(name)
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.phase == exhausted
}

// checkDraft notes the draft as one to add or to replace a task, if it is fit for that.
func (s *Schedule) checkDraft(tag string, d *draft, now clocks.Instant, changes *syncChanges) error {
	t := s.lookup(d.name)
	if t == nil {
		t, first, err := s.prepare(d, now)
		if err == nil {
			changes.add = append(changes.add, engine.Submission{Entry: &t.entry, Plan: first})
		}
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.tags, tag) {
		return argument.Invalid("name", strconv.Quote(d.name), "belongs to a task without the tag "+strconv.Quote(tag))
	}
	err := (&view{t, now}).findBeginning(d, new(beginning))
	if err == nil {
		changes.replace = append(changes.replace, d)
	}
	return err
}

// applyChanges first cancels and adds, in one step that a full queue can still refuse.
// Only then does it replace tasks, which could not be undone.
func (s *Schedule) applyChanges(tag string, changes *syncChanges) error {
	var remove []*engine.Entry
	for _, h := range s.Tagged(tag) {
		if !changes.keep[h.task().name()] {
			remove = append(remove, &h.entry)
		}
	}
	if err := s.group.Exchange(remove, changes.add); err != nil {
		return err
	}
	for _, added := range changes.add {
		s.catchUpWithPause(taskOf(added.Entry), added.Plan)
	}
	// A task that has completed since the check is added anew. That must not ask the
	// rejection policy either, as it could call the user's code with Schedule.syncing held.
	submit := func(entry *engine.Entry, first engine.Plan, _ time.Duration) error {
		return s.group.Exchange(nil, []engine.Submission{{Entry: entry, Plan: first}})
	}
	var errs []error
	for _, d := range changes.replace {
		_, err := s.put(d, submit)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
