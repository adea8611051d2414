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
	callTimeout   = 5 * time.Second
	probeEvery    = 2 * time.Second
	rememberEvery = 24 * time.Hour

	// A worker is away once it has failed every probe for goneAfter. If it still accepts
	// connections it may only be paused, so it gets hungAfter.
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
	seated atomic.Int64 // the weight of all seats that are taken or waited for
	outbox outbox

	down            atomic.Bool  // whether health.whyDown is not nil; read without the lock
	batches         atomic.Bool  // whether attempts are sent in batches, to wire.PathRuns
	usesTriggerPath atomic.Bool  // whether a single attempt goes to wire.PathTrigger, and not wire.PathRun
	remembered      atomic.Int64 // when directory.remember last stored its address, in Unix seconds
	probing         atomic.Bool

	mu     sync.Mutex
	health health
}

// health is what heartbeats, probes and other calls have shown about a worker.
type health struct {
	heartbeat    time.Time  // when it last registered, by the scheduler's clock
	pulse        wire.Pulse // its reply to the last probe that it answered
	problem      error      // why the last call failed, or nil
	failingSince time.Time
	probed       time.Time
	closed       time.Time // when its port was last found closed
}

// whyDown returns why the worker gets no runs, or nil if it does.
func (h health) whyDown() error {
	if h.pulse.Stopping {
		return cmp.Or(h.problem, wire.ErrStopping)
	}
	return h.problem
}

// away reports whether the worker has failed for so long that it is more than a
// hiccup.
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
func (w *worker) isRemembered() bool {
	return time.Since(time.Unix(w.remembered.Load(), 0)) < rememberEvery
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
	h.heartbeat = r.Heartbeat
	if h.whyDown() != nil {
		h.probed = time.Time{} // it seems to be back, so the next probe is due at once
	}
	if r.Go || h.pulse.Batches {
		h.pulse.IsGo, h.pulse.Batches = r.Go, r.Go // go by the registration until the next probe
	}
	w.batches.Store(r.Go)
	w.usesTriggerPath.Store(r.UsesTriggerPath)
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
		h.failingSince, h.probed = time.Now(), time.Time{} // probe at once, as it may be only one broken connection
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
		return false // this center is stopping, which says nothing about the worker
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
				_ = c.directory.remember(w) // saves the first run a wait; after an error, handOff tries again
			}
		})
	}
	return nil
}
