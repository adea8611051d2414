package facade

import (
	"reflect"
	"sync"
	"time"

	"github.com/punctual/punctual/internal/taskname"
)

// definition is the part of a task that does not change as it runs. It is immutable,
// so that tasks which have equal ones can share one.
type definition struct {
	*policy
	*references
	calendar *calendar         // nil for an interval, a fixed delay and most one-shots
	zone     *time.Location    // in which its wall times are shown
	lead     time.Duration     // timing.initial minus the period, by which follows knows the same schedule again
	function taskname.Function // of its body, if it has no Name
}

// noReferences is shared by all tasks whose options set none.
var noReferences = new(references)

// What is passed to an option escapes to the heap, so reusing it saves each add an allocation.
var spareOptions = sync.Pool{New: func() any { return new(options) }}

// applyOptions gives a draft the policy, references and name that opts ask for.
func (s *Schedule) applyOptions(d *draft, opts []TaskOption) error {
	d.policy, d.references = &s.defaults, noReferences
	if len(opts) == 0 {
		return nil
	}
	o := spareOptions.Get().(*options)
	defer func() {
		*o = options{}
		spareOptions.Put(o)
	}()
	o.policy = s.defaults
	for _, opt := range opts {
		if opt == nil {
			continue
		}
		if err := opt(o); err != nil {
			return err
		}
	}
	d.name = o.name
	d.policy, _ = s.policies.Get(o.policy, func() (policy, error) { return o.policy, nil })
	if !reflect.ValueOf(&o.references).Elem().IsZero() {
		d.references = new(o.references)
	}
	return nil
}

// redefined returns the definition that the task needs to follow the draft, starting at b.
// That is its present one if nothing in it would change.
func (t *task) redefined(d *draft, b *beginning) *definition {
	want := definition{policy: d.policy, references: d.references, calendar: d.calendar, zone: b.zone}
	if d.kind.repeats() {
		want.lead = d.initial - d.period
	}
	if d.kind == onceAt && isDistant(b.At-b.gap) {
		want.calendar = &calendar{rule: oneDate(d.at.Round(0))}
	}
	if t.definition != nil {
		want.function = t.function
	} else if d.name == "" {
		want.function = taskname.Of(d.body)
	}
	if t.definition != nil && *t.definition == want {
		return t.definition
	}
	return want.shared()
}

// shared returns a definition that equals d, and that other tasks have too if they can.
// One with references or a calendar of its own can equal no other, so it is not remembered.
func (d *definition) shared() *definition {
	table := &d.schedule.definitions
	if d.calendar != nil {
		table = d.calendar.definitions
	}
	if table == nil || d.references != noReferences {
		return new(*d)
	}
	shared, _ := table.Get(*d, func() (definition, error) { return *d, nil })
	return shared
}
