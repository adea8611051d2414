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
	unnamed = "(unnamed)" // every task without a name
	other   = "(other)"   // every name past a limit
)

// By default few names get histograms, because those take 32 lines of a scrape for each name.
// Many get the three lines that alerts need: successes, failures and the last success.
const (
	defaultMaxTasks    = 500
	defaultMaxDetailed = 20
)

// An Option configures a [Collector].
type Option func(*Collector)

// WithMaxTasks gives each of the first n names all its series, about 40. Names that are
// seen later share the label "(other)". Zero or less means the default: 500 names are
// counted under their own label, and the first 20 of them have their own histograms.
func WithMaxTasks(n int) Option {
	return func(c *Collector) {
		if n > 0 {
			c.maxTasks, c.maxDetailed = n, n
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
	maxTasks    int // how many labels named may have
	maxDetailed int // how many of those may have their own histograms
	label       func(name string) string
	families    families

	mu       sync.RWMutex
	named    map[string]*series // by label
	shared   map[string]*series // the labels unnamed and other
	detailed int                // how many series in named have their own histograms
	sources  []Source
	readers  []gauge.Reader
}

// NewCollector returns a collector that is not yet registered anywhere.
func NewCollector(opts ...Option) *Collector {
	c := &Collector{
		maxTasks: defaultMaxTasks, maxDetailed: defaultMaxDetailed, families: newFamilies(),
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
	label := unnamed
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

// Forget drops the series of a task that is gone, so that a new name can have its own.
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
	s := c.named[label]
	if s == nil {
		return
	}
	if s.detailed {
		c.detailed--
	}
	delete(c.named, label)
	c.families.drop(label)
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

// placeLocked returns the map and the key under which the series of a label is kept.
// For a new label that is the shared series "(other)" once named is full.
func (c *Collector) placeLocked(label string) (group map[string]*series, key string) {
	switch {
	case label == unnamed || label == other:
		return c.shared, label
	case len(c.named) >= c.maxTasks && c.named[label] == nil:
		return c.shared, other
	}
	return c.named, label
}

func (c *Collector) create(label string) *series {
	c.mu.Lock()
	defer c.mu.Unlock()
	group, key := c.placeLocked(label)
	switch {
	case group[key] != nil: // another goroutine has just made it
	case key == unnamed || key == other:
		group[key] = c.families.newSeries(key, true)
	case c.detailed < c.maxDetailed:
		c.detailed++
		group[key] = c.families.newSeries(key, true)
	default:
		group[key] = c.families.newSeries(key, false)
	}
	return group[key]
}
