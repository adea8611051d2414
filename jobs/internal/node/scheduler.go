package node

import "github.com/punctual/punctual/internal/gauge"

// Scheduler is the type that jobs.Scheduler is defined from. That has none of this one's
// methods, so users cannot reach its host. The packages under jobs/ convert it back:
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
