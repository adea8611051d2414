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
	// How many runs may be on their way to one worker.
	maxSending        = 256
	maxSendingBatched = 2048

	maxBatchCalls = 2         // under way to one worker
	maxBatchBytes = 512 << 10 // of text, which stays below a worker's limit when escaped
)

// A seat is a run's place among those on their way to a worker.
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

// takeSeats cannot deadlock, because workers are always in the order of address.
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

// send offers a run, and passes the error of [wire.Client.Run] to answered, which
// must not block. It may return before that.
func (w *worker) send(run wire.RunRequest, answered func(error)) {
	if !w.takesBatches() {
		go func() { answered(w.sendAlone(run)) }() // a hung worker must not keep the scheduler's room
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

// sendAlone tries the other path too if the worker lacks the first.
func (w *worker) sendAlone(run wire.RunRequest) error {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	trigger := w.trigger.Load()
	err := w.client.Run(ctx, runPath(trigger), run)
	if lacksPath(err) {
		w.trigger.Store(!trigger)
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

func (w *worker) noteSent(err error) {
	if refusal := asRefusal(err); err != nil && (refusal == nil || refusal.Stopping()) {
		w.note(err)
	}
}

// An outbox lets the runs that come during one call to a Go worker share the next.
type outbox struct {
	mu      sync.Mutex
	waiting []*parcel
	calls   int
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
	if w.isDown() { // since they joined the outbox
		return slices.Repeat([]error{fmt.Errorf("%w: an earlier call failed", wire.ErrNotSent)}, len(runs))
	}
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	errs := w.client.Runs(ctx, runs)
	w.noteSent(errs[len(errs)-1])
	return errs
}

// take returns the next batch. An empty one ends the caller's turn.
func (o *outbox) take() []*parcel {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := 0
	for size := 0; n < min(len(o.waiting), wire.MaxRuns) && size < maxBatchBytes; n++ {
		run := &o.waiting[n].run
		size += len(run.Params) + len(run.Key) + len(run.Job) + len(run.Handler)
	}
	batch := slices.Clone(o.waiting[:n])
	o.waiting = slices.Delete(o.waiting, 0, n)
	if n == 0 {
		o.calls--
	}
	return batch
}
