package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/punctual/punctual/facade"
)

// outcomes are the values of the outcome label, in the words of a durable run's states.
var outcomes = map[facade.EventKind]string{
	facade.Finished: "succeeded", facade.Failed: "failed", facade.Skipped: "skipped", facade.Missed: "missed",
}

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
			Help: "Attempts that succeeded or failed, and planned times that were skipped or missed.",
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

// series are the metrics of one task label, looked up once.
type series struct {
	runs               map[facade.EventKind]prometheus.Counter
	lateness, duration prometheus.Observer
	lastSuccess        prometheus.Gauge
}

// newSeries starts every outcome at zero, so that rate() sees a first failure.
func (f families) newSeries(label string) *series {
	s := &series{
		runs:        map[facade.EventKind]prometheus.Counter{},
		lateness:    f.lateness.WithLabelValues(label),
		duration:    f.duration.WithLabelValues(label),
		lastSuccess: f.lastSuccess.WithLabelValues(label),
	}
	for kind, outcome := range outcomes {
		s.runs[kind] = f.runs.WithLabelValues(label, outcome)
	}
	return s
}

func (s *series) record(event facade.Event) {
	if runs, ok := s.runs[event.Kind]; ok {
		runs.Add(float64(max(event.Count, 1)))
	}
	switch event.Kind {
	case facade.Started:
		s.lateness.Observe(event.Lateness.Seconds())
	case facade.Finished:
		s.lastSuccess.Set(float64(event.Time.UnixMilli()) / 1000)
		s.duration.Observe(event.Duration.Seconds())
	case facade.Failed:
		s.duration.Observe(event.Duration.Seconds())
	case facade.Skipped, facade.Missed:
	}
}
