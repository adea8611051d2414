package node

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/deadline"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/settle"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// A node is a Scheduler during Run. Claiming, running, storing outcomes and
// pruning are executor tasks on the scheduler's clock. Only what concerns other
// processes, the lease and the poll, goes by real time in goroutines.
type node struct {
	host                    *Host
	workers, control        *executor.ScheduledExecutor // for handlers and for alarms; apart, so that busy handlers cannot hold up claims
	claims, results, prunes *alarm
	arrivals                *alarm
	unwatchInbox            func()
	lease                   lease
	rush                    atomic.Pointer[rush] // the latest that claimTime has planned
	offset                  atomic.Int64         // the store's clock less ours
	ended                   <-chan struct{}      // of Run's context
	arrivalPause            atomic.Int64         // see expectArrivals
	unsure                  atomic.Bool          // a claim failed, and may have been committed all the same
	claiming                sync.RWMutex         // read-locked from the start of a claim until its runs are held
	storing                 sync.Mutex           // held while outcomes are stored
	warnedOfMissed          time.Time            // only claim uses it
	warnFullAt              time.Time            // zero unless the node is full; only poll uses it
	missingHandlers         []string             // the queues last warned of; only prune uses it
	handlers, background    sync.WaitGroup
	rewinder                rewinder
	ages                    ageClock // only prune uses it
	recoveries              chan struct{}
	rejoins                 chan struct{} // asks for a renewal now, as the store has lost a claim
	stopBackground          context.CancelFunc
	leaveNeighbors          func()

	mu          sync.Mutex             // guards the rest
	held        map[int64]*Attempt     // by ID, from the claim until the outcome is stored
	unconfirmed map[int64]*storage.Run // by attempt ID: see rememberPlaced
	forgotten   witnesses              // that no renewal has checked yet
	finished    []*Attempt             // whose outcomes are yet to be stored
	starts      []book.Step            // that store when attempts began: see noteStart
	running     list.List              // of *Attempt: see isIntact
	reserved    int                    // room that claims under way may fill
	starved     bool                   // a claim found no room
	troubles    map[string]bool        // the activities that failed when last tried
}

func startNode(h *Host, ended <-chan struct{}) (*node, error) {
	n := &node{
		host: h, ended: ended, held: map[int64]*Attempt{}, unconfirmed: map[int64]*storage.Run{}, forgotten: witnesses{}, troubles: map[string]bool{},
		recoveries: make(chan struct{}, 1), rejoins: make(chan struct{}, 1),
	}
	if err := n.renew(context.Background(), book.WriteTimeout); err != nil {
		return nil, fmt.Errorf("jobs: cannot start: %w", err)
	}
	n.workers = executor.New(executor.WithClock(h.Clock), executor.WithLogger(h.Logger))
	engine.Of(n.workers).Root().Patient.Store(true) // only the node knows how long a job may take
	n.control = executor.New(executor.WithClock(h.Clock), executor.WithLogger(h.Logger), executor.WithWorkers(4))
	newAlarm := func(work func()) *alarm { return &alarm{executor: n.control, clock: h.Clock, work: work} }
	n.claims, n.prunes = newAlarm(n.claim), newAlarm(n.prune)
	n.arrivals = newAlarm(n.takeArrivals)
	n.results = newAlarm(func() { _ = n.storeResults() }) // logged, and tried again at the next poll
	h.node.Store(n)
	n.leaveNeighbors = joinNeighbors(n)
	n.unwatchInbox = n.watchInbox()

	var ctx context.Context
	ctx, n.stopBackground = context.WithCancel(context.Background())
	n.startRewinder(newAlarm(func() { n.rewind(ctx) }))
	n.background.Go(func() { n.watchBlockers(ctx) })
	n.background.Go(func() { n.keepLease(ctx) })
	n.background.Go(func() { n.watch(ctx) })
	n.background.Go(func() { n.recoverDead(ctx) })
	n.claims.now()
	n.prunes.now()
	n.arrivals.now()
	return n, nil
}

func (n *node) draining() bool {
	select {
	case <-n.ended:
		return true
	default:
		return false
	}
}

func (n *node) storeTime() time.Time {
	return n.host.Clock.Now().UTC().Add(time.Duration(n.offset.Load()))
}

// wakeAt asks for a claim at a time on the store's clock.
func (n *node) wakeAt(at time.Time) { n.claims.by(at.Add(-time.Duration(n.offset.Load()))) }

// note logs when an activity begins to fail and when it works again.
func (n *node) note(activity string, err error) {
	n.mu.Lock()
	failed := n.troubles[activity]
	n.troubles[activity] = err != nil
	n.mu.Unlock()
	switch {
	case errors.Is(err, context.Canceled):
	case err != nil && !failed:
		n.log(slog.LevelError, "jobs: cannot "+activity+"; will keep trying", "error", err)
	case err == nil && failed:
		n.log(slog.LevelInfo, "jobs: can "+activity+" again")
	}
}

func (n *node) log(level slog.Level, message string, args ...any) {
	guard.Shield(nil, "logger", func() {
		n.host.Logger.Log(context.Background(), level, message, append(args, "node", n.host.NodeName)...)
	})
}

// cancelGrace is how long, in real time, stop waits for handlers that it has canceled.
const cancelGrace = 2 * time.Second

func (n *node) stop() error {
	n.claiming.Lock()
	n.claiming.Unlock() //nolint:staticcheck // waits for a claim that began before the end
	idle, drainErr := n.drain()
	storeErr := n.storeLastResults()

	n.leaveNeighbors()
	n.rewinder.stop()
	n.unwatchInbox()
	n.stopBackground()
	n.background.Wait()
	n.lease.stopWatchdog()
	if idle && storeErr == nil {
		// Else the lease is left to expire, and other nodes recover what it held.
		storeErr = n.resign()
	}
	ctx, cancel := context.WithTimeout(context.Background(), cancelGrace)
	defer cancel()
	// What can still be running is a listener, or a handler that drainErr names.
	_ = n.control.Shutdown(ctx)
	_ = n.workers.Shutdown(ctx)
	n.host.node.Store(nil)
	return errors.Join(drainErr, storeErr)
}

// drain waits for the handlers, and reports whether all have returned.
func (n *node) drain() (idle bool, err error) {
	returned := make(chan struct{})
	go func() { n.handlers.Wait(); close(returned) }()
	ctx := context.Background()
	if n.host.DrainTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = deadline.After(ctx, n.host.Clock, n.host.DrainTimeout)
		defer cancel()
	}
	select {
	case <-returned:
		return true, nil
	case <-ctx.Done():
	}
	names := n.interrupt(executor.ErrShutdown, func(*Attempt) bool { return true })
	slices.Sort(names)
	err = fmt.Errorf("jobs: interrupted the runs of %.200s after %v: %w",
		strings.Join(slices.Compact(names), ", "), n.host.DrainTimeout, ctx.Err())
	select {
	case <-returned:
		return true, err
	case <-time.After(cancelGrace):
		return false, err
	}
}

// storeLastResults keeps trying for as long as the lease could last.
func (n *node) storeLastResults() error {
	for giveUp := time.Now().Add(n.host.Lease); ; time.Sleep(pollInterval) {
		err := n.storeResults()
		if err == nil {
			return nil
		}
		if time.Now().After(giveUp) {
			return fmt.Errorf("jobs: stopped with outcomes not stored, so their runs count as interrupted: %w", err)
		}
	}
}

// resign removes the node from the store, once no claim of its own can still commit.
func (n *node) resign() error {
	ctx, cancel := context.WithTimeout(context.Background(), n.host.Lease)
	defer cancel()
	id := n.lease.holder()
	err := n.host.Store.Write(ctx, func(tx storage.Tx) error { tx.HoldNode(id, true); return nil })
	if err == nil {
		// All that can be left are runs from a claim that seemed to fail.
		err = n.release(ctx, id, settle.Outcome{State: model.Interrupted, Message: "node " + n.host.NodeName + " stopped", Unstarted: true})
	}
	if err != nil {
		return fmt.Errorf("jobs: stopped, but could not give up the lease: %w", err)
	}
	return nil
}
