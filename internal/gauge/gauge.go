// Package gauge lets package metrics read the state of a durable scheduler, a center
// or its alerts. Both sides import this package, so neither has to import the other.
package gauge

import "context"

// Report takes the value of one series. The labels' values come in the order of
// family.Labels. If a series is reported twice in one scrape, the greater value counts.
type Report func(family *Family, value float64, labels ...string)

// Reader is called at each scrape, and reports the present values. It leaves out those
// that it cannot get, as when the database is away.
type Reader func(ctx context.Context, report Report)

// Watchable is what a metrics.Collector can watch. A type becomes one by embedding
// [Source] or [ByStats]. The method is unexported, so it adds nothing to that type's API.
type Watchable interface{ reader() Reader }

// ReaderOf returns the reader of a type that embeds [Source], and nil for [ByStats].
func ReaderOf(w Watchable) Reader { return w.reader() }

// Source is embedded in a type whose gauges come from a [Reader].
type Source struct{ read Reader }

// NewSource returns a source whose gauges come from read.
func NewSource(read Reader) Source { return Source{read} }

func (s Source) reader() Reader { return s.read }

// ByStats is embedded in a type whose gauges come from its method Stats() executor.Stats.
type ByStats struct{}

func (ByStats) reader() Reader { return nil }

// Flag returns the value of a gauge that says yes or no: 1 for true, 0 for false.
func Flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
