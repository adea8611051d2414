package jobs

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

const (
	// pollInterval is how soon a node sees what another process has changed.
	pollInterval = 200 * time.Millisecond
	// contendedPause is the wait when all that is due is locked by others.
	contendedPause = 10 * time.Millisecond
	// claimBudget bounds the time that a claim computes while it holds locks.
	claimBudget = 500 * time.Millisecond
	// maxUnstored is how many outcomes may wait before claiming does. A crash
	// would repeat their runs.
	maxUnstored = 2 * batchSize
)

// claim starts one batch of what is due, and plans the next claim. After an
// error, the poll does that.
func (n *node) claim() {
	n.claiming.Lock()
	defer n.claiming.Unlock()
	owner, valid := n.lease.current()
	room := n.room()
	if n.draining() || !valid || room == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	var held map[int64]*attempt
	unsure := n.unsure.Load()
	if unsure {
		// Before the transaction, so that a run which ends meanwhile is not taken for lost.
		n.mu.Lock()
		held = maps.Clone(n.held)
		n.mu.Unlock()
	}
	var c *claim
	_, err := n.s.update(ctx, func(l *ledger) error {
		c = &claim{ledger: l, owner: owner, room: room}
		if unsure {
			return c.adopt(held)
		}
		return c.takeDue()
	})
	if errors.Is(err, ErrLeaseLost) {
		return
	}
	n.unsure.Store(err != nil)
	if err != nil || !unsure {
		n.note("claim runs", err)
	}
	if err != nil {
		return
	}
	n.launch(c.started)
	if len(c.missed) > 0 && c.now.Sub(n.warnedOfMissed) >= time.Minute {
		n.warnedOfMissed = c.now
		n.log(slog.LevelWarn, "jobs: planned times were missed; the history lists all", "job", c.missed[0])
	}
	switch {
	case c.room <= 0 || unsure:
		n.claims.now()
	case len(c.entries) == 0:
		n.lookAhead(ctx, contendedPause)
	default:
		n.lookAhead(ctx, 0)
	}
}

func (n *node) room() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	room := max(min(n.s.workers-len(n.held), batchSize), 0)
	if len(n.finished) > maxUnstored {
		room = 0
	}
	n.starved = room == 0
	return room
}

// takeDue shares the room among the queues that are due, so that a backlog in
// one does not hold up the others.
func (c *claim) takeDue() error {
	c.readClock()
	due := slices.DeleteFunc(c.tx.Wakes(c.s.queues()), func(w storage.Wake) bool { return w.At.After(c.now) })
	if len(due) == 0 {
		return nil
	}
	if !c.tx.HoldNode(c.owner, false) {
		return ErrLeaseLost
	}
	var schedules []*storage.Schedule
	for i, wake := range due {
		if left := c.room - len(schedules); left > 0 {
			schedules = append(schedules, c.tx.LockDue(wake.Queue, c.now, max(left/(len(due)-i), 1))...)
		}
	}
	entries, began := c.admit(schedules), time.Now()
	for i, j := range entries {
		// A job with a backlog leaves room for one run of each job after it.
		reserved := len(entries) - 1 - i
		c.room -= reserved
		c.fire(j)
		if c.room += reserved; time.Since(began) > claimBudget {
			break
		}
	}
	return nil
}

// adopt finds the runs of a claim that was committed though it reported an error.
func (c *claim) adopt(held map[int64]*attempt) error {
	if !c.tx.HoldNode(c.owner, true) {
		return ErrLeaseLost
	}
	var runs, jobs []int64
	for _, row := range c.tx.OpenRuns(storage.OpenFilter{Owner: &c.owner}) {
		if a := held[attemptID(row.ID, row.LastID)]; a == nil || !a.run.AttemptAt.Equal(row.AttemptAt) {
			runs, jobs = append(runs, row.ID), append(jobs, row.JobID)
		}
	}
	if c.lock(jobs); len(runs) > 0 {
		c.started = c.load(storage.OpenFilter{IDs: runs, Owner: &c.owner})
	}
	return nil
}

// lookAhead plans a claim for when the first job is due, or after pause if one is.
func (n *node) lookAhead(ctx context.Context, pause time.Duration) {
	wakes, err := read(ctx, n.s, func(r storage.Reader) ([]storage.Wake, error) { return r.Wakes(n.s.queues()), nil })
	if n.note("read the store", err); len(wakes) == 0 {
		return
	}
	if now := n.storeTime(); hasCome(wakes[0].At, now) {
		wakes[0].At = now.Add(pause)
	}
	n.wakeAt(wakes[0].At)
}

// watch looks for what other processes have changed, and takes up whatever an
// error has left undone.
func (n *node) watch(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			n.poll(ctx)
		}
	}
}

func (n *node) poll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, n.s.lease)
	defer cancel()
	n.mu.Lock()
	holding, unstored := len(n.held) > 0, len(n.finished) > 0
	n.mu.Unlock()
	if unstored {
		n.results.now()
	}
	if n.unsure.Load() {
		n.claims.now()
	}
	if !n.draining() {
		n.lookAhead(ctx, 0)
	}
	if holding {
		// An error here is also that of lookAhead or of the lease, which log it.
		canceled, _ := read(ctx, n.s, func(r storage.Reader) ([]*storage.Run, error) {
			return r.OpenRuns(storage.OpenFilter{Canceling: true, Owner: new(n.lease.holder())}), nil
		})
		n.cancelAttempts(mapped(canceled, func(r *storage.Run) int64 { return attemptID(r.ID, r.LastID) }))
	}
}
