package metrics

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/gauge"
)

// Watchable is a *facade.Schedule, an *executor.ScheduledExecutor, a *jobs.Scheduler,
// a *center.Center or an *alert.Alerts, or a type that embeds one of them.
type Watchable interface{ gauge.Watchable }

// Watch adds gauges of the present state of watched, which are read at each scrape.
func (c *Collector) Watch(watched Watchable) {
	if source, inMemory := watched.(Source); inMemory {
		c.WatchStats(source)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if watched != nil && gauge.ReaderOf(watched) != nil {
		c.readers = append(c.readers, gauge.ReaderOf(watched))
	}
}

// A Source has a queue and workers in memory, as a Schedule and a ScheduledExecutor do.
type Source interface {
	Stats() executor.Stats
}

// WatchStats is [Collector.Watch] for a pool of your own. The gauges show the sums over
// all sources, schedules and executors that the collector watches.
func (c *Collector) WatchStats(source Source) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if source != nil {
		c.sources = append(c.sources, source)
	}
}

// sourceGauges are the gauges of a [Source].
var sourceGauges = []struct {
	desc  *prometheus.Desc
	value func(executor.Stats) float64
}{
	{plainDesc("punctual_pending_tasks", "Tasks in the queue, due or not."), func(s executor.Stats) float64 { return float64(s.Pending) }},
	{plainDesc("punctual_running_tasks", "Runs under way."), func(s executor.Stats) float64 { return float64(s.Running) }},
	{plainDesc("punctual_workers", "Workers, busy or idle."), func(s executor.Stats) float64 { return float64(s.Workers) }},
	{plainDesc("punctual_stuck_tasks", "Runs that have taken long enough to be logged."), func(s executor.Stats) float64 { return float64(s.Stuck) }},
	{plainDesc("punctual_stalled_pools", "Pools whose workers are all busy while due tasks wait."), func(s executor.Stats) float64 { return gauge.Flag(s.Stalled) }},
}

func plainDesc(name, help string) *prometheus.Desc { return prometheus.NewDesc(name, help, nil, nil) }

var familyDescs = sync.OnceValue(func() map[*gauge.Family]*prometheus.Desc {
	descs := map[*gauge.Family]*prometheus.Desc{}
	for _, family := range gauge.All {
		descs[family] = prometheus.NewDesc(family.Name, family.Help, family.Labels, nil)
	}
	return descs
})

func describeWatched(out chan<- *prometheus.Desc) {
	for _, g := range sourceGauges {
		out <- g.desc
	}
	for _, desc := range familyDescs() {
		out <- desc
	}
}

func collectSources(out chan<- prometheus.Metric, sources []Source) {
	if len(sources) == 0 {
		return
	}
	sums := make([]float64, len(sourceGauges))
	for _, source := range sources {
		stats := source.Stats()
		for i, g := range sourceGauges {
			sums[i] += g.value(stats)
		}
	}
	for i, g := range sourceGauges {
		out <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, sums[i])
	}
}

// readTimeout is how long a scrape waits for the database. Prometheus drops a whole scrape
// after 10 seconds by default, so a database that hangs must be given up on sooner.
const readTimeout = 3 * time.Second

// collectReaders calls the readers side by side. Two may report the same series, as a center
// and its alerts do. A registry refuses such duplicates, so only the greater value is sent.
func collectReaders(out chan<- prometheus.Metric, readers []gauge.Reader) {
	type seriesKey struct {
		family *gauge.Family
		labels string
	}
	const separator = "\x00" // joins label values; a name with this byte cannot be stored
	var (
		mu      sync.Mutex
		values  = map[seriesKey]float64{}
		reading sync.WaitGroup
	)
	report := func(family *gauge.Family, value float64, labels ...string) {
		mu.Lock()
		defer mu.Unlock()
		key := seriesKey{family, validText(strings.Join(labels, separator))}
		values[key] = max(values[key], value)
	}
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	for _, read := range readers {
		reading.Go(func() { read(ctx, report) })
	}
	reading.Wait()

	for key, value := range values {
		kind := prometheus.GaugeValue
		if key.family.Counter {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(familyDescs()[key.family], kind, value, strings.SplitN(key.labels, separator, len(key.family.Labels))...)
	}
}
