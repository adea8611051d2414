package jobs

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// A lease is a node's claim to be alive. With the default of five seconds, it is
// renewed every second, and the node gives up its work half a second before
// others may take it.
type lease struct {
	mu       sync.Mutex
	id       string    // a node that was declared dead joins again under a new one
	lapses   time.Time // on this machine's clock; zero if it cannot
	watchdog *time.Timer

	// Only renew uses these.
	renewed, seen time.Time // when it last did, on this machine's clock and the database's
	steadySince   time.Time
}

func (l *lease) current() (id string, valid bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.id, l.lapses.IsZero() || time.Now().Before(l.lapses)
}

func (l *lease) holder() string {
	id, _ := l.current()
	return id
}

func (l *lease) stopWatchdog() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.watchdog != nil {
		l.watchdog.Stop()
	}
}

func (n *node) keepLease(ctx context.Context) {
	interval, timeout := n.s.lease/5, writeTimeout
	if n.s.store.IsServer() {
		timeout = 2 * interval // leaves time to try a new connection
	}
	for timer := time.NewTimer(interval); ; {
		select {
		case <-ctx.Done():
			timer.Stop()
			return
		case <-timer.C:
		}
		began := time.Now()
		err := n.renew(ctx, timeout)
		if n.note("renew the lease", err); err != nil {
			timer.Reset(min(pollInterval, interval))
		} else {
			timer.Reset(interval - time.Since(began))
		}
	}
}

// renew joins the cluster or extends the lease, and declares dead the nodes that
// have not. After a gap in its own renewals, or a step of the database's clock,
// a node first gives the others time to renew: they will have had the gap too.
func (n *node) renew(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	l, length, began := &n.lease, n.s.lease, time.Now()
	oldID := l.holder()
	var row storage.Node
	var steady, anyDead bool
	err := n.s.store.WriteLease(ctx, func(tx storage.Tx) error {
		now := tx.Now()
		if n.s.followsServer() && tx.Err() == nil {
			n.setOffset(now, time.Since(began))
		}
		row = storage.Node{
			ID: oldID, Name: n.s.nodeName, Queues: strings.Join(n.s.queues(), "\n"),
			Started: now, Seen: now, Expires: now.Add(length), Draining: n.draining(),
		}
		if !tx.RenewNode(&row) {
			row.ID = rand.Text()[:16]
			tx.AddNode(&row)
		}
		steady = time.Since(l.renewed) < length/2 && now.Sub(l.seen).Abs() < length/2
		if steady && time.Since(l.steadySince) > length/2 {
			tx.DeclareDead(now)
		}
		anyDead = slices.ContainsFunc(tx.Nodes(), func(other *storage.Node) bool { return other.Dead })
		return nil
	})
	if err != nil {
		return err
	}
	if l.renewed, l.seen = began, row.Seen; !steady {
		l.steadySince = time.Now()
	}
	n.extend(row.ID, began.Add(length-length/10))
	if oldID != "" && row.ID != oldID {
		n.log(slog.LevelWarn, "jobs: this node was declared dead, and has joined again")
		n.interrupt(ErrLeaseLost, func(a *attempt) bool { return a.run.Owner != row.ID && !a.handedOff.Load() })
	}
	if anyDead {
		select {
		case n.recoveries <- struct{}{}:
		default:
		}
	}
	return nil
}

// setOffset takes a reading of the database's clock that is up to age old. It
// keeps the offset if the reading fits it, as a slow reading is a poor one.
func (n *node) setOffset(reading time.Time, age time.Duration) {
	least := reading.Sub(n.s.clock.Now())
	n.offset.Store(int64(min(max(time.Duration(n.offset.Load()), least), least+age)))
}

// extend sets the lease's end. With SQLite it has none: whatever keeps this node
// from the file keeps the others from it too.
func (n *node) extend(id string, until time.Time) {
	l := &n.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.id = id; !n.s.store.IsServer() {
		return
	}
	if l.lapses = until; l.watchdog != nil {
		l.watchdog.Stop()
	}
	l.watchdog = time.AfterFunc(time.Until(until), func() {
		if names := n.interrupt(ErrLeaseLost, func(a *attempt) bool { return !a.handedOff.Load() }); len(names) > 0 {
			n.log(slog.LevelWarn, "jobs: the lease could not be renewed in time; canceling this node's runs", "runs", len(names))
		}
	})
}

func (n *node) recoverDead(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-n.recoveries:
		}
		nodes, err := read(ctx, n.s, func(r storage.Reader) ([]*storage.Node, error) { return r.Nodes(), nil })
		for _, other := range nodes {
			if other.Dead && err == nil {
				n.log(slog.LevelWarn, "jobs: recovering the runs of a dead node", "dead", other.Name)
				err = n.release(ctx, other.ID, outcome{state: Interrupted, message: "node " + other.Name + " stopped answering"})
			}
		}
		n.note("recover runs", err)
	}
}

// release settles the runs of a node that will claim no more, and then forgets it.
func (n *node) release(ctx context.Context, id string, o outcome) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	for {
		rows, err := read(ctx, n.s, func(r storage.Reader) ([]*storage.Run, error) {
			return r.OpenRuns(storage.OpenFilter{Owner: &id, Limit: batchSize}), nil
		})
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return n.s.store.Write(ctx, func(tx storage.Tx) error { tx.DeleteNode(id); return nil })
		}
		err = n.s.commit(mapped(rows, func(row *storage.Run) step {
			return step{runID: row.ID, apply: func(l *ledger) {
				if r := l.openRun(row.ID); r != nil && r.Owner == id {
					o := o
					o.unstarted = o.unstarted || r.App != "" // not handed off, so no worker has seen it
					l.settle(r, o)
				}
			}}
		}))
		if err != nil {
			return err
		}
	}
}
