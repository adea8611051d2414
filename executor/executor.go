package executor

import (
	"context"

	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/gauge"
)

// MaxWorkers is as far as the default pool grows.
const MaxWorkers = 50_000

// ScheduledExecutor is a delay queue with a pool of workers. Make one with [New].
type ScheduledExecutor struct {
	watchable //nolint:unused // a metrics.Collector calls its method through gauge.Watchable
	link      // for package facade
	engine    *engine.Engine
	root      *engine.Group
}

// These keep internal names, which mean nothing to a user, out of the documentation.
type (
	watchable = gauge.ByStats //nolint:unused // see the field
	link      = engine.Link
	entry     = engine.Entry
	overflow  = engine.Overflow
)

// New returns an executor that is ready at once. Workers start on demand, and
// the core workers stay until it is shut down.
func New(opts ...Option) *ScheduledExecutor {
	var s settings
	for _, opt := range opts {
		if opt != nil {
			opt(&s)
		}
	}
	e := engine.New(engine.Config(s), engine.GroupConfig{Driver: once{}})
	return &ScheduledExecutor{link: e.Link(), engine: e, root: e.Root()}
}

// SetWorkers is [WithWorkers] for a running executor. Shrinking interrupts no
// run: surplus workers leave as they finish.
func (e *ScheduledExecutor) SetWorkers(n int) { e.engine.SetWorkers(n) }

// Stop begins the shutdown and never waits. New tasks are refused. Running
// tasks, and one-shots that are already due, finish with their contexts intact.
// The rest complete with [ErrShutdown], unless an option keeps them.
func (e *ScheduledExecutor) Stop() { e.root.Stop() }

// Shutdown is Stop, and then waits for Done. If ctx ends first, it does what
// ShutdownNow does and returns an error that wraps the context's and names what
// still runs. Called from a task or the error handler, or given a task's own
// context, it does not wait for that task.
func (e *ScheduledExecutor) Shutdown(ctx context.Context) error { return e.root.Shutdown(ctx) }

// ShutdownNow refuses new tasks, cancels the contexts of running ones, and
// completes the queued ones with [ErrShutdown] and returns them, in no order.
// It does not wait.
func (e *ScheduledExecutor) ShutdownNow() []*Future {
	entries := e.root.Abort()
	futures := make([]*Future, len(entries))
	for i, entry := range entries {
		futures[i] = (*Future)(entry)
	}
	return futures
}

// Done is closed once the executor has stopped and its last worker has left.
func (e *ScheduledExecutor) Done() <-chan struct{} { return e.root.Done() }

// Stats is what an executor is doing and has done.
type Stats struct {
	Pending   int    // tasks in the queue, due or not
	Running   int    // runs under way
	Workers   int    // workers, busy or idle
	Completed uint64 // runs that have ended
	Failed    uint64 // those among them that failed

	Stuck   int  // runs under way that have taken long enough to be logged
	Stalled bool // every worker is busy, and due tasks have waited long enough to be logged
}

// Stats returns the current counts. They are exact at rest.
func (e *ScheduledExecutor) Stats() Stats { return Stats(e.engine.Stats()) }
