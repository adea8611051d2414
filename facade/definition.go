package facade

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/timeutil"
)

// definition is the part of a task that does not change as it runs. It is
// immutable, so tasks that have the same one can share it.
type definition struct {
	*policy
	tags    []string
	rule    timeutil.Rule  // of a calendar; or a date that is too far away for an integer
	zone    *time.Location // in which its wall times are shown; nil for the clock's
	initial time.Duration  // see task.ownDelay
}

// spareOptions saves an allocation: what is passed to a TaskOption escapes to the heap.
var spareOptions = sync.Pool{New: func() any { return new(options) }}

// define applies options. Ten thousand tasks with one timeout get one definition.
func (s *Schedule) define(opts []TaskOption) (_ *definition, name string, _ error) {
	if len(opts) == 0 {
		return s.untouched.definition, "", nil
	}
	o := spareOptions.Get().(*options)
	defer spareOptions.Put(o)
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
	d, _ := s.policies.get(o.policy, func() (*definition, error) { return &definition{policy: new(o.policy)}, nil })
	if len(o.tags) > 0 {
		d = &definition{policy: d.policy, tags: o.tags}
	}
	return d, o.name, nil
}

type zonedPolicy struct {
	*policy
	zone *time.Location
}

// with returns the definition that has d's options and the given schedule.
func (d *definition) with(t *timing, b beginning) *definition {
	want := definition{policy: d.policy, tags: d.tags, rule: t.rule, zone: b.zone}
	if t.kind.repeats() && t.initial != t.period {
		want.initial = t.initial
	}
	if t.kind == onceAt && b.span.Abs() == never {
		want.rule = oneDate(t.at.Round(0))
	}
	switch {
	case want.rule != nil:
	case d.rule == nil && d.zone == want.zone && d.initial == want.initial:
		return d
	case t.kind == onceAt && len(d.tags) == 0:
		shared, _ := d.schedule.dates.get(zonedPolicy{d.policy, b.zone}, func() (*definition, error) { return new(want), nil })
		return shared
	}
	return new(want)
}

// maxRemembered bounds a memo. When it is full, it starts afresh.
const maxRemembered = 4096

// memo remembers values that tasks can share. The zero value is ready.
type memo[K comparable, V any] struct {
	last atomic.Pointer[remembered[K, V]] // tasks tend to come in rows of one kind

	mu  sync.Mutex
	all map[K]*remembered[K, V]
}

type remembered[K comparable, V any] struct {
	key   K
	value V
}

func (m *memo[K, V]) get(key K, build func() (V, error)) (V, error) {
	if last := m.last.Load(); last != nil && last.key == key {
		return last.value, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	found := m.all[key]
	if found == nil {
		value, err := build()
		if err != nil {
			return value, err
		}
		if m.all == nil || len(m.all) == maxRemembered {
			m.all = map[K]*remembered[K, V]{}
		}
		found = &remembered[K, V]{key, value}
		m.all[key] = found
	}
	m.last.Store(found)
	return found.value, nil
}
