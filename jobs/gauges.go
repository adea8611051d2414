package jobs

import (
	"context"

	"github.com/punctual/punctual/internal/gauge"
)

func (s *Scheduler) readGauges(ctx context.Context, report gauge.Report) {
	report(gauge.NodeRuns, float64(s.host().Held()))
	report(gauge.NodeRunLimit, float64(s.host().Workers))
	for work, seconds := range s.host().RateWaits() {
		report(gauge.RateWait, seconds, work.Handler, work.App)
	}
	s.readBacklogGauges(ctx, report)
	if counts, err := s.Counts(ctx, nil); err == nil {
		report(gauge.WaitingRequests, float64(counts.Requests))
		report(gauge.FailingJobs, float64(counts.Failing))
	}
	health, err := s.StoreHealth(ctx)
	report(gauge.StoreWritable, gauge.Flag(health.Writable))
	if err == nil {
		report(gauge.StoreBlocked, gauge.Flag(health.Blocker != ""))
	}
}

// readBacklogGauges gives zeros for the handlers and apps that have no backlog,
// so that their series do not come and go.
func (s *Scheduler) readBacklogGauges(ctx context.Context, report gauge.Report) {
	backlogs, backlogsErr := s.Backlogs(ctx)
	apps, appsErr := s.Apps(ctx)
	if backlogsErr != nil || appsErr != nil {
		return
	}
	for _, app := range apps {
		backlogs = append(backlogs, Backlog{App: app})
	}
	for _, handler := range s.host().UserHandlers() {
		backlogs = append(backlogs, Backlog{Handler: handler})
	}
	for _, b := range backlogs { // of two values for one series, the greater counts
		if b.App == "" && b.Handler == "" {
			continue
		}
		age := 0.0
		if !b.Oldest.IsZero() {
			age = max(s.Now().Sub(b.Oldest).Seconds(), 0)
		}
		report(gauge.QueueDepth, float64(b.Due), b.Handler, b.App)
		report(gauge.OldestDueAge, age, b.Handler, b.App)
		report(gauge.StuckRuns, float64(b.Stuck), b.Handler, b.App)
	}
}
