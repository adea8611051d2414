// Package remote is how the center takes the runs of jobs that have an App, hands
// them to workers, and stores their results.
package remote

import (
	"cmp"
	"context"
	"slices"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/inside"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/node"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Gateway is a scheduler as the center sees it.
type Gateway struct {
	*inside.Parts[jobs.Run, jobs.Attempt]
}

// For returns the gateway to a scheduler.
func For(s *jobs.Scheduler) *Gateway { return &Gateway{inside.Of(s)} }

// Handle makes this node take every job that has an App.
//
// The handler picks workers, calls [Dispatch.HandOff], and only then sends. If
// it returns an error, the attempt fails, with every shard that is still open:
// so it returns nil whenever a worker may have accepted. Job.Timeout is left to
// the worker.
func (g *Gateway) Handle(handler func(ctx context.Context, d *Dispatch) error) {
	g.Host.Register(ledger.RemoteQueue, func(ctx context.Context, a *node.Attempt) error {
		spec := &a.Definition.Spec
		job := Job{Routing: jobs.Routing(spec.Routing), Block: jobs.Block(spec.Block), Timeout: jobs.Duration(spec.Timeout), AtMostOnce: spec.AtMostOnce}
		return handler(ctx, &Dispatch{Run: g.HandlerRun(a), Job: job, JobID: ledger.ShortID(a.Run.JobID), attempt: a, gateway: g})
	})
}

// Job is what sending a run depends on.
type Job struct {
	Routing    jobs.Routing
	Block      jobs.Block
	Timeout    jobs.Duration
	AtMostOnce bool
}

// Dispatch is an attempt on its way to remote workers.
type Dispatch struct {
	Run   jobs.Run // Run.Params, not Job.Params, are the ones to send
	Job   Job
	JobID int32

	attempt *node.Attempt
	gateway *Gateway
}

const maxWorkerName = 1000

// HandOff stores that the attempt is now worker's. From then on it belongs to no
// node, and ends only by [Gateway.Complete]. After any error, such as
// ErrEnded or ErrCanceled, do not send it, and return the error.
func (d *Dispatch) HandOff(ctx context.Context, worker string) (jobs.Attempt, error) {
	attempts, err := d.handOff(ctx, []string{worker}, false)
	if err != nil {
		return jobs.Attempt{}, err
	}
	return attempts[0], nil
}

// HandOffShards is HandOff with one shard for each worker. The run succeeds when
// all of them have. A retry has only the shards that have yet to succeed: they
// keep their index and total, and go to workers[shard%len(workers)].
func (d *Dispatch) HandOffShards(ctx context.Context, workers []string) ([]jobs.Attempt, error) {
	if len(workers) == 0 || len(workers) > jobs.MaxShards {
		return nil, check.Invalid("workers", "there are %d; there must be from 1 to %d", len(workers), jobs.MaxShards)
	}
	workers = slices.Clone(workers)
	return d.handOff(ctx, workers, true)
}

func (d *Dispatch) handOff(ctx context.Context, workers []string, split bool) ([]jobs.Attempt, error) {
	for _, worker := range workers {
		if fault := checkWorker(worker); fault != nil {
			return nil, fault
		}
	}
	a := d.attempt
	var attempts []jobs.Attempt
	var refused error
	err := d.gateway.Host.Submit(ctx, ledger.Step{RunID: a.Run.ID, JobID: a.Run.JobID, Apply: func(l *ledger.Ledger) {
		run, open, err := l.HandOff(a.Run, workers, split)
		attempts = each.Map(open, func(row *storage.Attempt) jobs.Attempt { return d.gateway.Attempt(run, row) })
		refused = err
	}})
	if err != nil {
		return nil, err
	}
	if refused == nil {
		a.HandedOff.Store(true)
	}
	return attempts, refused
}

func checkWorker(worker string) *check.FieldError {
	return cmp.Or(check.Needs(worker == "", "worker", "a name"), check.Text("worker", worker, maxWorkerName))
}
