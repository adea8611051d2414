package facade

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/punctual/punctual/internal/argument"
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
// Runs under way go on.
//
// If any spec is bad, nothing changes, and the error names each one that is. A
// name is bad if it comes twice, or belongs to a task without the tag.
func (s *Schedule) Sync(tag string, specs ...Spec) error {
	if err := argument.NotBlank("tag", tag); err != nil {
		return err
	}
	s.syncing.Lock()
	defer s.syncing.Unlock()
	drafts, wanted := make([]draft, len(specs)), make(map[string]bool, len(specs))
	var errs []error
	for i, spec := range specs {
		var err error
		drafts[i], err = s.draftOf(tag, spec)
		if _, seen := wanted[spec.Name]; err == nil && seen {
			err = argument.Invalid("name", strconv.Quote(spec.Name), "comes twice")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("task %q: %w", spec.Name, err))
		}
		wanted[spec.Name] = !drafts[i].over
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return s.apply(tag, slices.DeleteFunc(drafts, func(d draft) bool { return d.over }), wanted)
}

// draftOf checks a spec, and changes nothing. The draft of a new task is held.
func (s *Schedule) draftOf(tag string, spec Spec) (d draft, err error) {
	name := spec.Name
	h, exists := s.Lookup(name)
	d = draft{timing: byRule(spec.Rule), held: !exists}
	if err := s.fill(&d, spec.Task, slices.Concat([]TaskOption{Tags(tag)}, spec.Options, []TaskOption{Name(name)})); err != nil {
		return d, err
	}
	e := edit{task: &task{progress: noProgress}, name: name, now: s.clocks.Now()}
	if exists {
		e = h.view(e.now)
		defer e.unlock()
		if !slices.Contains(e.tags, tag) {
			return d, argument.Invalid("name", strconv.Quote(name), "belongs to a task without the tag "+strconv.Quote(tag))
		}
	}
	_, _, _, err = e.check(&d)
	if errors.Is(err, guard.ErrNeverFires) { // no mistake if it had times once: the file was right then
		const age = 50 * 365 * 24 * time.Hour
		past := edit{task: &task{progress: noProgress}, name: name, now: e.now}
		past.now.Steady, past.now.Wall = e.now.Steady-age, e.now.Wall-age
		_, _, _, err = past.check(&d)
		d.over = true
	}
	return d, err
}

// apply first adds the new tasks, since a full queue can still refuse them. They
// are held back until all are in, so that none has run if that must be undone.
func (s *Schedule) apply(tag string, drafts []draft, wanted map[string]bool) error {
	var added Handles
	for i := range drafts {
		if d := &drafts[i]; d.held {
			h, err := s.put(d)
			if err != nil {
				added.Cancel()
				return fmt.Errorf("task %q: %w", d.name, err)
			}
			added = append(added, h)
		}
	}
	for _, h := range s.Tagged(tag) {
		if !wanted[h.entry().Name()] {
			h.Cancel()
		}
	}
	var errs []error
	for i := range drafts {
		if d := &drafts[i]; !d.held {
			_, err := s.put(d) // fails only if the schedule has stopped or the rule has ended since the check
			errs = append(errs, err)
		}
	}
	for _, h := range added {
		h.replan()
	}
	return errors.Join(errs...)
}
