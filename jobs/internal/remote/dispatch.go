// Package remote is how the center takes the runs of jobs that have an App, hands
// them to workers, and stores their results.
package remote

import (
	"cmp"
	"context"
	"slices"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/node"
	"github.com/punctual/punctual/jobs/internal/settle"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Gateway is a scheduler as the center sees it.
type Gateway struct {
	Host      *node.Host
	scheduler *jobs.Scheduler
}

// For returns the gateway to a scheduler.
func For(s *jobs.Scheduler) *Gateway { return &Gateway{(*node.Scheduler)(s).Host(), s} }

// submit commits steps, in as many transactions as they need.
func (g *Gateway) submit(ctx context.Context, steps []book.Step) error {
	for chunk := range slices.Chunk(steps, ledger.BatchSize) {
		if err := g.Host.Submit(ctx, chunk...); err != nil {
			return err
		}
	}
	return nil
}

// Handle makes this node take every job that has an App.
//
// The handler picks workers, calls [Dispatch.HandOff], and only then sends. If
// it returns an error, the attempt fails, with every shard that is still open:
// so it returns nil whenever a worker may have accepted. Job.Timeout is left to
// the worker.
func (g *Gateway) Handle(handler func(ctx context.Context, d *Dispatch) error) {
	g.Host.Register(ledger.RemoteQueue, func(ctx context.Context, a *node.Attempt) error {
		spec := &a.Definition.Spec
		job := Job{Routing: routingOf(a.Run, spec), Block: blockOf(a.Run, spec), Timeout: spec.Timeout}
		d := &Dispatch{Run: a.ForHandler(), Job: job, IsRequest: a.Run.IsRequest, TraceParent: a.Run.Trace, JobID: storage.ShortID(a.Run.JobID), attempt: a, gateway: g}
		if a.Placed() {
			d.Placed = &heldOf(a.Run, ledger.UnderWay(a.Run))[0]
		}
		return handler(ctx, d)
	})
}

// routingOf is the job's routing, except that a request goes round instead of busyover.
// Busyover refuses workers that are running the job, but a job's requests are meant to run
// at once.
func routingOf(run *storage.Run, spec *jobs.Job) jobs.Routing {
	if run.IsRequest && spec.Routing == jobs.RouteBusyover {
		return jobs.RouteRound
	}
	return spec.Routing
}

// blockOf is the job's block policy, except that a backfilled run waits where it would
// be discarded or would cover another. Otherwise the runs of one backfill would remove each other.
func blockOf(run *storage.Run, spec *jobs.Job) jobs.Block {
	if run.Backfill && spec.Block != jobs.BlockParallel {
		return jobs.BlockSerial
	}
	return spec.Block
}

// Job is what sending a run depends on.
type Job struct {
	Routing jobs.Routing
	Block   jobs.Block
	Timeout jobs.Duration
}

// Dispatch is an attempt on its way to remote workers.
type Dispatch struct {
	Run   jobs.Run // Run.Params, not Job.Params, are the ones to send
	Job   Job
	JobID int32
	// IsRequest is also true for a rerun of a request.
	IsRequest bool
	// TraceParent names the span that asked for the run, if tracing is on.
	TraceParent string
	// Placed is set if the claim has handed the attempt off: see [Gateway.PlaceWith].
	Placed *Held
	// NeedsLane, if the handler sets it, makes the hand-off give a request a lane: a number
	// that no other running request of its job has. A Java worker runs requests at the same
	// time only if their lanes differ.
	NeedsLane bool

	attempt *node.Attempt
	gateway *Gateway
}

const maxWorkerName = 1000

// HandOff stores that the attempt is now worker's. From then on it belongs to no
// node, and ends only by [Gateway.Complete]. After any error, such as
// ErrEnded or ErrCanceled, do not send it, and return the error.
func (d *Dispatch) HandOff(ctx context.Context, worker string) (Held, error) {
	attempts, err := d.handOff(ctx, []string{worker}, false)
	if err != nil {
		return Held{}, err
	}
	return attempts[0], nil
}

// HandOffShards is HandOff with one shard for each worker. The run succeeds when
// all of them have. A retry has only the shards that have yet to succeed: they
// keep their index and total, and go to workers[shard%len(workers)].
func (d *Dispatch) HandOffShards(ctx context.Context, workers []string) ([]Held, error) {
	if len(workers) == 0 || len(workers) > check.MaxShards {
		return nil, check.Invalid("workers", "there are %d; there must be from 1 to %d", len(workers), check.MaxShards)
	}
	workers = slices.Clone(workers)
	return d.handOff(ctx, workers, true)
}

func (d *Dispatch) handOff(ctx context.Context, workers []string, split bool) ([]Held, error) {
	for _, worker := range workers {
		if fault := checkWorker(worker); fault != nil {
			return nil, fault
		}
	}
	a := d.attempt
	var attempts []Held
	var refused error
	err := d.gateway.Host.Submit(ctx, book.Step{RunID: a.Run.ID, JobID: a.Run.JobID, Apply: func(l *ledger.Ledger) {
		var run *ledger.Run
		attempts = nil
		run, refused = settle.HandOffClaimed(l, a.Run, settle.Destination{Workers: workers, Split: split, NeedsLane: d.NeedsLane})
		if refused == nil {
			attempts = heldOf(run.Run, run.UnderWay())
		}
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
