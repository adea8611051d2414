package center

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	callTimeout = 5 * time.Second
	probeEvery  = 2 * time.Second
	trustEvery  = 24 * time.Hour

	// A worker is away once it has failed every probe for this long. One that still
	// takes connections may only be paused, and gets longer.
	goneAfter = silentAfter
	hungAfter = 20 * time.Second
)

// worker is what this center knows of one address of one app.
type worker struct {
	key    string
	client wire.Client
	logger *slog.Logger
	ring   func() []uint32
	used   atomic.Int64 // when the directory last gave it out, in Unix seconds

	seats  *semaphore.Weighted
	seated atomic.Int64 // the weight of those who have a seat or wait for one
	outbox outbox

	down    atomic.Bool  // whether health.whyDown has a reason
	batches atomic.Bool  // whether runs go to wire.PathRuns
	trigger atomic.Bool  // whether, if not, they go to wire.PathTrigger
	trusted atomic.Int64 // when directory.trust last stored it, in Unix seconds
	probing atomic.Bool

	mu     sync.Mutex
	health health
}

type health struct {
	heartbeat    time.Time  // by the scheduler's clock
	pulse        wire.Pulse // of the last probe that was answered
	problem      error      // of the last call; nil while it answers
	failingSince time.Time
	probed       time.Time
	closed       time.Time // when its port was last found closed
}

func (h health) whyDown() error {
	if h.pulse.Stopping {
		return cmp.Or(h.problem, wire.ErrStopping)
	}
	return h.problem
}

func (h health) away() bool {
	patience := hungAfter
	if errors.Is(h.problem, wire.ErrNotSent) {
		patience = goneAfter
	}
	return h.problem != nil && h.probed.Sub(h.failingSince) >= patience
}

func newWorker(key string, client wire.Client, logger *slog.Logger) *worker {
	return &worker{
		key: key, client: client, logger: logger.With("app", client.App, "worker", client.Address),
		ring:  sync.OnceValue(func() []uint32 { return ringPoints(client.Address) }),
		seats: semaphore.NewWeighted(maxSendingBatched),
	}
}

func (w *worker) isDown() bool       { return w.down.Load() }
func (w *worker) takesBatches() bool { return w.batches.Load() }
func (w *worker) isTrusted() bool    { return time.Since(time.Unix(w.trusted.Load(), 0)) < trustEvery }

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
	h.heartbeat = r.Heartbeat
	if h.whyDown() != nil {
		h.probed = time.Time{} // it says that it is back: look at once
	}
	if r.Go || h.pulse.Batches {
		h.pulse.Exact, h.pulse.Batches = r.Go, r.Go // until a probe tells
	}
	w.batches.Store(r.Go)
	w.trigger.Store(r.Trigger)
}

// note takes the worker out of routing, or with nil puts it back.
func (w *worker) note(problem error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.noteLocked(problem)
}

func (w *worker) noteLocked(problem error) {
	h := &w.health
	if problem != nil && h.problem == nil {
		h.failingSince, h.probed = time.Now(), time.Time{} // one broken connection should cost little
		w.logger.Warn("a worker does not answer", "error", problem)
	} else if problem == nil && h.problem != nil {
		w.logger.Info("a worker answers again")
	}
	if wire.Gone(problem) {
		h.closed = time.Now()
	}
	h.problem = problem
	w.down.Store(h.whyDown() != nil)
}

// probe reports whether the worker answers now.
func (w *worker) probe(ctx context.Context) bool {
	limited, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pulse, err := w.client.Beat(limited)
	if ctx.Err() != nil {
		return false // which is not the worker's fault
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil {
		w.health.pulse = pulse
		w.batches.Store(pulse.Batches)
	}
	w.noteLocked(err)
	w.health.probed = time.Now()
	return err == nil
}

// idle returns a *wire.Refusal if the worker has a run of the job.
func (w *worker) idle(ctx context.Context, jobID int32) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return w.client.IdleBeat(ctx, jobID)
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
			if w.probe(ctx) {
				_ = c.directory.trust(w) // ahead of its first run, which otherwise tries again
			}
		})
	}
	return nil
}
