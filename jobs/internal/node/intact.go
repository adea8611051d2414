package node

import (
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// A database can lose its last commits: in a crash with synchronous_commit off, or in a
// failover. A claim may then be gone while its handlers run, and its work would start
// again beside them. What is lost is always the latest, so it is enough to look for the
// last attempt that began and is still running. The node does so before each claim, and
// with each renewal.

// noteRunningLocked adds an attempt to those that isIntact chooses from. SQLite loses
// no commit, and a remote attempt soon passes to its worker.
func (n *node) noteRunningLocked(a *Attempt) {
	if n.host.Store.IsServer() && a.Run.App == "" {
		a.running = n.running.PushBack(a)
	}
}

func (n *node) noteDoneLocked(a *Attempt) {
	if a.running != nil {
		n.running.Remove(a.running)
		a.running = nil
	}
}

// isIntact reports whether the store still has the claims of all the handlers that are
// running under the ID owner. If not, it cancels those handlers, and has the node join the
// cluster under a new ID at once.
func (n *node) isIntact(r storage.Reader, owner string) bool {
	for !n.lease.isLost(owner) {
		a := n.lastRunning()
		if a == nil || a.Run.Owner != owner {
			return true
		}
		rows := r.OpenRuns(storage.OpenFilter{IDs: []int64{a.Run.ID}, Owner: &owner})
		if r.Err() != nil || len(rows) == 1 && rows[0].AttemptAt.Equal(a.Run.AttemptAt) {
			return true
		}
		if !n.isDone(a) { // if it is done, its outcome may just have been stored, so the loop tries another
			n.lease.lose(owner)
			n.interrupt(check.ErrLeaseLost, func(a *Attempt) bool { return a.Run.Owner == owner && !a.HandedOff.Load() })
			select {
			case n.rejoins <- struct{}{}:
			default:
			}
		}
	}
	return false
}

func (n *node) lastRunning() *Attempt {
	n.mu.Lock()
	defer n.mu.Unlock()
	if last := n.running.Back(); last != nil {
		return last.Value.(*Attempt)
	}
	return nil
}

func (n *node) isDone(a *Attempt) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return a.done
}

// lose makes an ID of the lease invalid for good.
func (l *lease) lose(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lostID = id
}

func (l *lease) isLost(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return id == l.lostID
}
