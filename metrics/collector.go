package metrics

import (
	"maps"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/gauge"
)

// Values of the task label that stand for many tasks.
const (
	Unnamed = "(unnamed)" // every task without a name
	Other   = "(other)"   // every name past the limit of WithMaxTasks
)

// DefaultMaxTasks is how many names have series of their own by default.
const DefaultMaxTasks = 500

// An Option configures a [Collector].
type Option func(*Collector)

// WithMaxTasks sets how many names have series of their own, about 40 each.
// Those seen later share the label [Other]. Zero or less means the default.
func WithMaxTasks(n int) Option {
	return func(c *Collector) {
		if n > 0 {
			c.maxTasks = n
		}
	}
}

// WithTaskLabel sets the function that gives the task label of a named task,
// so that a family such as "session-1", "session-2" can share one.
func WithTaskLabel(label func(name string) string) Option {
	return func(c *Collector) { c.label = label }
}

// Collector is a [prometheus.Collector] of runs. To put several in one
// registry, tell them apart with [prometheus.WrapRegistererWith].
type Collector struct {
	maxTasks int
	label    func(name string) string
	families families

	mu      sync.RWMutex
	named   map[string]*series // by label
	shared  map[string]*series // Unnamed and Other
	sources []Source
	readers []gauge.Reader
}

// NewCollector returns a collector that is not yet registered anywhere.
func NewCollector(opts ...Option) *Collector {
	c := &Collector{
		maxTasks: DefaultMaxTasks, families: newFamilies(),
		named: map[string]*series{}, shared: map[string]*series{},
	}
	for _, opt := range opts {
		if opt != nil {
			opt(c)
		}
	}
	return c
}

// Listen records an event. It is a [facade.Listener].
func (c *Collector) Listen(event facade.Event) {
	label := Unnamed
	if event.Named {
		label = c.labelOf(event.Task)
	}
	c.mu.RLock()
	group, key := c.placeLocked(label)
	s := group[key]
	c.mu.RUnlock()
	if s == nil {
		s = c.create(label)
	}
	s.record(&event)
}

// Forget drops the series of a task that is gone, and frees its place.
func (c *Collector) Forget(name string) { c.forget(c.labelOf(name)) }

// ForgetFunc does as [Collector.Forget] for each task label for which gone is
// true. It calls gone with no lock held.
func (c *Collector) ForgetFunc(gone func(label string) bool) {
	c.mu.RLock()
	labels := slices.Collect(maps.Keys(c.named))
	c.mu.RUnlock()
	for _, label := range labels {
		if gone(label) {
			c.forget(label)
		}
	}
}

func (c *Collector) forget(label string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.named[label] != nil {
		delete(c.named, label)
		c.families.drop(label)
	}
}

// Describe implements [prometheus.Collector].
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	for _, family := range c.families.all() {
		family.Describe(out)
	}
	describeWatched(out)
}

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	for _, family := range c.families.all() {
		family.Collect(out)
	}
	c.mu.RLock()
	sources, readers := c.sources, c.readers
	c.mu.RUnlock()
	collectSources(out, sources)
	collectReaders(out, readers)
}

func (c *Collector) labelOf(name string) string {
	if c.label != nil {
		name = c.label(name)
	}
	return validText(name)
}

// placeLocked says where the series for a label is, or would be put.
func (c *Collector) placeLocked(label string) (group map[string]*series, key string) {
	switch {
	case label == Unnamed || label == Other:
		return c.shared, label
	case len(c.named) >= c.maxTasks && c.named[label] == nil:
		return c.shared, Other
	}
	return c.named, label
}

func (c *Collector) create(label string) *series {
	c.mu.Lock()
	defer c.mu.Unlock()
	group, key := c.placeLocked(label)
	if group[key] == nil {
		group[key] = c.families.newSeries(key)
	}
	return group[key]
}
