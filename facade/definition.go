package facade

import (
	"cmp"
	"sync"
	"time"

	"github.com/punctual/punctual/timeutil"
)

// definition is the part of a task that does not change as it runs. It is
// immutable, so tasks that have the same one can share it.
type definition struct {
	*policy
	tags []string
	rule timeutil.Rule  // of a calendar; or a date that is too far away for an integer
	zone *time.Location // in which its wall times are shown
	lead time.Duration  // by how much the wait for its first run was longer than its period
}

// scratch saves an allocation for each add: what is passed to an option escapes to the heap.
var scratch = sync.Pool{New: func() any { return new(options) }}

// define applies options. Ten thousand tasks with one timeout get one definition.
func (s *Schedule) define(opts []TaskOption) (_ *definition, name string, _ error) {
	if len(opts) == 0 {
		return s.untouched.definition, "", nil
	}
	o := scratch.Get().(*options)
	defer scratch.Put(o)
	defer func() { *o = options{} }()
	for _, opt := range opts {
		if opt == nil {
			continue
		}
		if err := opt(o); err != nil {
			return nil, "", err
		}
	}
	o.schedule, o.location = s, cmp.Or(o.location, s.location)
	d, _ := s.policies.Get(o.policy, func() (*definition, error) { return &definition{policy: new(o.policy), zone: o.location}, nil })
	if len(o.tags) > 0 {
		d = &definition{policy: d.policy, tags: o.tags, zone: d.zone}
	}
	return d, o.name, nil
}

// with returns the definition that has d's options and the given schedule.
func (d *definition) with(t *timing, b beginning) *definition {
	want := definition{policy: d.policy, tags: d.tags, rule: t.rule, zone: cmp.Or(b.zone, d.location)}
	if t.kind.repeats() {
		want.lead = t.initial - t.period
	}
	if t.kind == onceAt && b.span.Abs() > never/2 {
		want.rule = oneDate(t.at.Round(0))
	}
	if want.rule == nil && d.rule == nil && d.zone == want.zone && d.lead == want.lead {
		return d
	}
	if t.latest == nil || len(want.tags) > 0 {
		return new(want)
	}
	latest := t.latest.Load()
	if latest == nil || latest.policy != want.policy || latest.zone != want.zone {
		latest = new(want)
		t.latest.Store(latest)
	}
	return latest
}
