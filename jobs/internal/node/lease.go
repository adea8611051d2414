package node

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/settle"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// A lease is a node's row in the store, which says until when the node counts as alive. With
// the default of five seconds, it is renewed every second, and the node gives up its work
// half a second before others may take it.
type lease struct {
	mu       sync.Mutex
	id       string    // a node that was declared dead joins again under a new one
	lapses   time.Time // when the node must give up its work, on this machine's clock; zero on SQLite, where it never must
	watchdog *time.Timer
	lostID   string // an ID under which the store has lost a claim, and that must not be used again

	// Only renew uses these.
	renewed, seen time.Time // when it last did, on this machine's clock and the database's
	steadySince   time.Time // since when its renewals have had no gap
	resumed       time.Time // of the last restore that it has seen
}

func (l *lease) current() (id string, valid bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.id, l.id != l.lostID && (l.lapses.IsZero() || time.Now().Before(l.lapses))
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
	interval, timeout := n.host.Lease/5, book.WriteTimeout
	if n.host.Store.IsServer() {
		timeout = 2 * interval // leaves time to try a new connection
	}
	for timer := time.NewTimer(interval); ; {
		select {
		case <-ctx.Done():
			timer.Stop()
			return
		case <-timer.C:
		case <-n.rejoins:
		}
		began := time.Now()
		err := n.renew(ctx, timeout)
		n.note("renew the lease", err)
		if err != nil {
			timer.Reset(min(pollInterval, interval))
		} else {
			timer.Reset(interval - time.Since(began))
		}
	}
}

// renew joins the cluster or extends the lease. It also declares dead the nodes whose leases
// have expired, but only after half a lease of steady renewals. An outage or a step of the
// database's clock expires all leases at once, and the other nodes need time to renew
// theirs.
func (n *node) renew(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	l, length, began := &n.lease, n.host.Lease, time.Now()
	oldID, forgotten := l.holder(), n.uncheckedWitnesses()
	var row storage.Node
	var restore storage.Restore
	var steady, anyDead bool
	err := n.host.Store.WriteLease(ctx, func(tx storage.Tx) error {
		now := tx.Now()
		if n.host.FollowsServer() && tx.Err() == nil {
			n.setOffset(now, time.Since(began))
		}
		row = storage.Node{
			ID: oldID, Name: n.host.NodeName, Queues: strings.Join(n.host.queues(), "\n"),
			Started: now, Seen: now, Expires: now.Add(length), Draining: n.draining(),
		}
		if forgotten.anyReopened(tx, oldID) || !n.isIntact(tx, oldID) || !tx.RenewNode(&row, l.seen) {
			markIfCommitsLost(tx, oldID)
			row.ID = rand.Text()[:16]
			tx.AddNode(&row)
		}
		restore = tx.LastRestore(n.storeTime())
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
	n.dismiss(forgotten)
	l.renewed, l.seen = began, row.Seen
	if !steady {
		l.steadySince = time.Now()
	}
	n.extend(row.ID, began.Add(length-length/10))
	if oldID != "" && row.ID != oldID {
		n.log(slog.LevelWarn, "jobs: this node was declared dead, or the database was restored; it has joined again")
		n.interrupt(check.ErrLeaseLost, func(a *Attempt) bool { return a.Run.Owner != row.ID && !a.HandedOff.Load() })
	}
	n.warnOfRestore(restore)
	if anyDead {
		select {
		case n.recoveries <- struct{}{}:
		default:
		}
	}
	return nil
}

// setOffset updates how far the database's clock is ahead of this node's. The reading was
// taken at some moment in the last age, so it gives only a range for the offset. The offset
// moves just enough to be in that range, and so a slow query does not spoil it.
func (n *node) setOffset(reading time.Time, age time.Duration) {
	least := reading.Sub(n.host.Clock.Now())
	n.offset.Store(int64(min(max(time.Duration(n.offset.Load()), least), least+age)))
}

// extend sets the lease's end. With SQLite it has none: whatever keeps this node
// from the file keeps the others from it too.
func (n *node) extend(id string, until time.Time) {
	l := &n.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	l.id = id
	if !n.host.Store.IsServer() {
		return
	}
	l.lapses = until
	if l.watchdog != nil {
		l.watchdog.Stop()
	}
	l.watchdog = time.AfterFunc(time.Until(until), func() {
		if names := n.interrupt(check.ErrLeaseLost, func(a *Attempt) bool { return !a.HandedOff.Load() }); len(names) > 0 {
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
		nodes, err := book.Read(ctx, n.host.Book, func(r storage.Reader) ([]*storage.Node, error) { return r.Nodes(), nil })
		for _, other := range nodes {
			if other.Dead && err == nil {
				n.log(slog.LevelWarn, "jobs: recovering the runs of a dead node", "dead", other.Name)
				err = n.release(ctx, other.ID, settle.Outcome{State: model.Interrupted, Message: "node " + other.Name + " stopped answering"})
			}
		}
		n.note("recover runs", err)
	}
}

// release settles the runs of a node that will claim no more, and then forgets it.
func (n *node) release(ctx context.Context, id string, o settle.Outcome) error {
	ctx, cancel := context.WithTimeout(ctx, book.WriteTimeout)
	defer cancel()
	for {
		rows, err := book.Read(ctx, n.host.Book, func(r storage.Reader) ([]*storage.Run, error) {
			return r.OpenRuns(storage.OpenFilter{Owner: &id, Limit: ledger.BatchSize}), nil
		})
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return n.host.Store.Write(ctx, func(tx storage.Tx) error { tx.DeleteNode(id); return nil })
		}
		err = n.host.Commit(each.Map(rows, func(row *storage.Run) book.Step {
			return book.Step{RunID: row.ID, MayBeCommitted: true, Apply: func(l *ledger.Ledger) { settle.Abandon(l, row.ID, id, o) }}
		}))
		if err != nil {
			return err
		}
	}
}

// LiveNodes lists the nodes whose lease has not expired.
func LiveNodes(r storage.Reader) []*storage.Node {
	now := r.Now()
	return slices.DeleteFunc(r.Nodes(), func(row *storage.Node) bool { return row.Dead || row.Expires.Before(now) })
}

// QueuesOf lists the queues that a node takes.
func QueuesOf(row *storage.Node) []string {
	return slices.DeleteFunc(strings.Split(row.Queues, "\n"), func(queue string) bool { return queue == "" })
}
