package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/punctual/punctual/facade"
)

// families are the metrics that have a task label.
type families struct {
	runs               *prometheus.CounterVec
	lateness, duration *prometheus.HistogramVec
	lastSuccess        *prometheus.GaugeVec
}

func newFamilies() families {
	task := []string{"task"}
	return families{
		runs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "punctual_runs_total",
			Help: "Attempts that succeeded, failed or were postponed, and planned times that were skipped or missed.",
		}, []string{"task", "outcome"}),
		lateness: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "punctual_run_lateness_seconds",
			Help:    "Time from when an attempt was due to its start.",
			Buckets: []float64{.001, .005, .01, .05, .1, .5, 1, 5, 10, 60, 300, 3600},
		}, task),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "punctual_run_duration_seconds",
			Help:    "Time that an attempt took.",
			Buckets: []float64{.001, .01, .05, .1, .5, 1, 5, 10, 30, 60, 300, 900, 3600, 4 * 3600},
		}, task),
		lastSuccess: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "punctual_last_success_timestamp_seconds",
			Help: "Unix time at which an attempt last succeeded; 0 if none has in this process.",
		}, task),
	}
}

func (f families) all() []*prometheus.MetricVec {
	return []*prometheus.MetricVec{f.runs.MetricVec, f.lateness.MetricVec, f.duration.MetricVec, f.lastSuccess.MetricVec}
}

func (f families) drop(label string) {
	for _, family := range f.all() {
		family.DeletePartialMatch(prometheus.Labels{"task": label})
	}
}

// series are the metrics of one task label. They are kept so that an event need not
// look them up by label.
type series struct {
	detailed           bool // whether the histograms are its own, and not those of "(other)"
	succeeded, failed  prometheus.Counter
	lateness, duration prometheus.Observer
	lastSuccess        prometheus.Gauge

	// Most tasks never have these outcomes. Their counters are made by the first call,
	// and take no line of a scrape until then.
	skipped, missed, postponed func() prometheus.Counter
}

// newSeries starts the counters of successes and failures at zero. Otherwise Prometheus
// would first see them at 1, and rate() would not show the first failure. A detailed
// series does the same for skipped and missed runs.
func (f families) newSeries(label string, detailed bool) *series {
	onFirstUse := func(outcome string) func() prometheus.Counter {
		return sync.OnceValue(func() prometheus.Counter { return f.runs.WithLabelValues(label, outcome) })
	}
	histogramLabel := other
	if detailed {
		histogramLabel = label
	}
	s := &series{
		detailed:    detailed,
		succeeded:   f.runs.WithLabelValues(label, "succeeded"),
		failed:      f.runs.WithLabelValues(label, "failed"),
		skipped:     onFirstUse("skipped"),
		missed:      onFirstUse("missed"),
		postponed:   onFirstUse("postponed"),
		lateness:    f.lateness.WithLabelValues(histogramLabel),
		duration:    f.duration.WithLabelValues(histogramLabel),
		lastSuccess: f.lastSuccess.WithLabelValues(label),
	}
	if detailed {
		s.skipped()
		s.missed()
	}
	return s
}

func (s *series) record(event *facade.Event) {
	count := float64(max(event.Count, 1))
	switch event.Kind {
	case facade.Started:
		s.lateness.Observe(event.Lateness.Seconds())
	case facade.Finished:
		s.succeeded.Add(count)
		s.lastSuccess.Set(float64(event.Time.UnixMilli()) / 1000)
		s.duration.Observe(event.Duration.Seconds())
	case facade.Failed:
		s.failed.Add(count)
		s.duration.Observe(event.Duration.Seconds())
	case facade.Postponed:
		s.postponed().Add(count)
		s.duration.Observe(event.Duration.Seconds())
	case facade.Skipped:
		s.skipped().Add(count)
	case facade.Missed:
		s.missed().Add(count)
	}
}
