package node

import "github.com/punctual/punctual/internal/gauge"

// Scheduler is the underlying type of jobs.Scheduler. A type that is defined from another
// does not get its methods, so users cannot call Host. The packages under jobs/ reach the
// host by converting back:
//
//	(*node.Scheduler)(s).Host()
type Scheduler struct {
	gaugeSource
	host *Host
}

// gaugeSource lets a metrics.Collector watch a scheduler.
type gaugeSource = gauge.Source

// NewScheduler returns the scheduler of a host.
func NewScheduler(h *Host, gauges gauge.Reader) Scheduler {
	return Scheduler{gauge.NewSource(gauges), h}
}

// Host returns the scheduler's host.
func (s *Scheduler) Host() *Host { return s.host }
