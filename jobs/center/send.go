package center

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	// How many attempts may be on their way to one worker: to one that gets each in a
	// call of its own, and to one that takes batches.
	maxSending        = 256
	maxSendingBatched = 2048

	maxBatchCalls = 2         // under way to one worker
	maxBatchBytes = 512 << 10 // of text in one call; even escaped as JSON, that is below a worker's limit
)

// A seat is the right to send one attempt to a worker, and is held until the worker
// has answered. Seats limit the attempts that are on their way to it. A worker that
// takes no batches has fewer seats, so each of them weighs more in the same semaphore.
type seat struct {
	*worker
	weight int64
}

func (w *worker) seatWeight() int64 {
	if w.takesBatches() {
		return 1
	}
	return maxSendingBatched / maxSending
}

func (w *worker) hasSeats(n int) bool {
	return w.seated.Load()+int64(n)*w.seatWeight() <= maxSendingBatched
}

func (w *worker) takeSeat(ctx context.Context) (seat, error) {
	s := seat{w, w.seatWeight()}
	w.seated.Add(s.weight)
	if w.seats.Acquire(ctx, s.weight) != nil {
		w.seated.Add(-s.weight)
		return s, context.Cause(ctx)
	}
	return s, nil
}

func (s seat) leave() {
	s.seated.Add(-s.weight)
	s.seats.Release(s.weight)
}

// takeSeats takes a seat at each of workers. Two callers cannot wait for each other,
// because both take their seats in the order of address.
func takeSeats(ctx context.Context, workers []*worker) ([]seat, error) {
	var seats []seat
	for _, w := range workers {
		s, err := w.takeSeat(ctx)
		if err != nil {
			leave(seats)
			return nil, err
		}
		seats = append(seats, s)
	}
	return seats, nil
}

func leave(seats []seat) {
	for _, s := range seats {
		s.leave()
	}
}

// send offers an attempt to the worker, in the background. It then calls answered,
// which must not block, with the error of [wire.Client.Run].
func (w *worker) send(run wire.RunRequest, answered func(error)) {
	if !w.takesBatches() {
		go func() { answered(w.sendAlone(run)) }() // so that a hung worker does not hold one of the scheduler's goroutines
		return
	}
	o := &w.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting = append(o.waiting, &parcel{run, answered})
	if o.calls < maxBatchCalls {
		o.calls++
		go w.emptyOutbox()
	}
}

// sendAlone sends one attempt in a call of its own. Java workers take it at /run or at
// /trigger, by release, so it tries the other path if the worker lacks the first.
func (w *worker) sendAlone(run wire.RunRequest) error {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	trigger := w.usesTriggerPath.Load()
	err := w.client.Run(ctx, runPath(trigger), run)
	if lacksPath(err) {
		w.usesTriggerPath.Store(!trigger)
		err = w.client.Run(ctx, runPath(!trigger), run)
	}
	w.noteSent(err)
	return err
}

func lacksPath(err error) bool {
	refusal := asRefusal(err)
	return refusal != nil && refusal.UnknownPath()
}

func runPath(trigger bool) string {
	if trigger {
		return wire.PathTrigger
	}
	return wire.PathRun
}

// noteSent takes the worker out of routing if err shows that it is unreachable or
// stopping. Any other refusal is about one attempt only.
func (w *worker) noteSent(err error) {
	if refusal := asRefusal(err); err != nil && (refusal == nil || refusal.Stopping()) {
		w.note(err)
	}
}

// An outbox gathers the attempts for a Go worker while earlier calls to it are under
// way, so that the next call carries them all.
type outbox struct {
	mu      sync.Mutex
	waiting []*parcel
	calls   int // how many goroutines are in emptyOutbox
}

type parcel struct {
	run      wire.RunRequest
	answered func(error)
}

func (w *worker) emptyOutbox() {
	for batch := w.outbox.take(); len(batch) > 0; batch = w.outbox.take() {
		for i, err := range w.sendBatch(each.Map(batch, func(p *parcel) wire.RunRequest { return p.run })) {
			if p := batch[i]; lacksPath(err) {
				w.batches.Store(false) // another kind of worker has the address now
				go w.send(p.run, p.answered)
			} else {
				p.answered(err)
			}
		}
	}
}

func (w *worker) sendBatch(runs []wire.RunRequest) []error {
	if w.isDown() { // it has failed while these waited in the outbox
		return slices.Repeat([]error{fmt.Errorf("%w: an earlier call failed", wire.ErrNotSent)}, len(runs))
	}
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	errs := w.client.Runs(ctx, runs)
	w.noteSent(errs[len(errs)-1])
	return errs
}

// take removes and returns the next batch. If that is empty, the caller must return,
// as it no longer counts among the calls.
func (o *outbox) take() []*parcel {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := 0
	for size := 0; n < min(len(o.waiting), wire.MaxRuns) && size < maxBatchBytes; n++ {
		run := &o.waiting[n].run
		size += len(run.Params) + len(run.Key) + len(run.Tenant) + len(run.Job) + len(run.Handler)
	}
	batch := slices.Clone(o.waiting[:n])
	o.waiting = slices.Delete(o.waiting, 0, n)
	if n == 0 {
		o.calls--
	}
	return batch
}
