package center

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	callTimeout = 5 * time.Second
	probeEvery  = 2 * time.Second
	trustEvery  = 24 * time.Hour
	maxSending  = 256 // runs on their way to one worker

	// A worker's runs are lost once it has failed every probe for this long. One
	// that still takes connections may only be paused, and gets longer.
	goneAfter = 10 * time.Second
	hungAfter = 20 * time.Second

	// Workers of xxl-job send heartbeats 20 or 30 s apart, and one as they start.
	leastHeartbeatGap = 19 * time.Second
)

// worker is what this center knows of one address of one app.
type worker struct {
	key     string
	client  wire.Client
	logger  *slog.Logger
	ring    func() []uint32
	sending chan struct{} // holds a token for each run on its way
	used    time.Time     // guarded by the directory's mutex

	down    atomic.Bool // whether health.problem is set
	trigger atomic.Bool // whether runs go to wire.PathTrigger

	trusted atomic.Int64 // when directory.trust last stored it, in Unix seconds

	probing   atomic.Bool
	auditing  atomic.Bool
	idleSince map[int64]time.Time // guarded by auditing: see suspects

	mu     sync.Mutex
	health health
}

type health struct {
	heartbeat    time.Time // by the scheduler's clock
	extended     bool      // whether it answers wire.Client.Missing
	problem      error     // of the last call; nil while it answers
	failingSince time.Time
	probed       time.Time
	restarted    time.Time // the last sign that it may have
	gone         time.Time // the last proof that no process was there
}

func newWorker(key string, client wire.Client, logger *slog.Logger) *worker {
	return &worker{
		key: key, client: client, logger: logger.With("app", client.App, "worker", client.Address),
		ring:    sync.OnceValue(func() []uint32 { return ringPoints(client.Address) }),
		sending: make(chan struct{}, maxSending),
	}
}

func (w *worker) state() health {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.health
}

func (w *worker) noteHeartbeat(r registration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	h := &w.health
	if !r.Heartbeat.After(h.heartbeat) {
		return
	}
	if r.Heartbeat.Sub(h.heartbeat) < leastHeartbeatGap {
		h.restarted = time.Now()
	}
	if h.heartbeat = r.Heartbeat; h.problem != nil {
		h.probed = time.Time{} // it says that it is back: look at once
	}
	w.trigger.Store(r.Trigger)
}

// note takes the worker out of routing, or with nil puts it back.
func (w *worker) note(problem error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	h := &w.health
	if problem != nil && h.problem == nil {
		h.failingSince, h.probed = time.Now(), time.Time{} // one broken connection should cost little
		w.logger.Warn("a worker does not answer", "error", problem)
	} else if problem == nil && h.problem != nil {
		w.logger.Info("a worker answers again")
	}
	// A connection that times out points to the network, which also delays results.
	if errors.Is(problem, wire.ErrNotSent) && !errors.Is(problem, context.DeadlineExceeded) {
		h.restarted = time.Now()
	}
	if wire.Gone(problem) {
		h.gone = time.Now()
	}
	h.problem = problem
	w.down.Store(problem != nil)
}

// probe reports whether the worker answers now.
func (w *worker) probe(ctx context.Context) bool {
	limited, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pulse, err := w.client.Beat(limited)
	if ctx.Err() != nil {
		return false // which is not the worker's fault
	}
	w.note(err)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.health.probed = time.Now(); err == nil {
		w.health.extended = pulse.Exact
	}
	return err == nil
}

func (h health) dead() bool {
	patience := hungAfter
	if errors.Is(h.problem, wire.ErrNotSent) {
		patience = goneAfter
	}
	return h.problem != nil && h.probed.Sub(h.failingSince) >= patience
}

// idle returns a *wire.Refusal if the worker has a run of the job.
func (w *worker) idle(ctx context.Context, jobID int32) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return w.client.IdleBeat(ctx, jobID)
}

// send offers a run, through the other path too if the worker lacks the first.
func (w *worker) send(ctx context.Context, run wire.RunRequest) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	trigger := w.trigger.Load()
	err := w.client.Run(ctx, runPath(trigger), run)
	if refusal := asRefusal(err); refusal != nil && refusal.UnknownPath() {
		w.trigger.Store(!trigger)
		err = w.client.Run(ctx, runPath(!trigger), run)
	}
	if refusal := asRefusal(err); err != nil && (refusal == nil || refusal.Stopping()) {
		w.note(err)
	}
	return err
}

func runPath(trigger bool) string {
	if trigger {
		return wire.PathTrigger
	}
	return wire.PathRun
}

func asRefusal(err error) *wire.Refusal {
	refusal, _ := errors.AsType[*wire.Refusal](err)
	return refusal
}

// probeAll starts a probe of each listed worker that is due for one.
func (c *Center) probeAll(ctx context.Context) error {
	for _, w := range c.directory.allListed() {
		if time.Since(w.state().probed) < probeEvery || w.probing.Swap(true) {
			continue
		}
		c.calls.Go(func() {
			defer w.probing.Store(false)
			w.probe(ctx)
		})
	}
	return nil
}
