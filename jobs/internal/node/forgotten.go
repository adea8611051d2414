package node

import (
	"maps"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// This file detects a restore that has brought back attempts which the node is done with.
//
// If the copy is older than the node's last renewal, the next renewal fails. A newer copy
// passes that test, but may show attempts as running on this node whose outcomes it has
// lost. Nobody would ever end those. So each renewal also checks the attempts that the node
// has forgotten since the last one.

// A cohort is the local attempts that were claimed together. It is enough to check the one
// that ended last: one commit opened them all, so a copy that has any of them open has that
// one open. Hand-offs are stored in no fixed order, so each remote attempt is a cohort of
// its own.
type cohort struct {
	attemptID, claimedAt int64
	remote               bool
}

// witnesses holds the attempt to check for each cohort: the one that the node forgot last,
// as it was claimed.
type witnesses map[cohort]*storage.Run

// cohortOf takes a run and the first of those that were launched with it.
func cohortOf(run, first *storage.Run) cohort {
	if run.App != "" {
		first = run
	}
	return cohort{first.AttemptID(), run.AttemptAt.UnixNano(), run.App != ""}
}

// witnessLocked has the next renewal check an attempt that is being forgotten.
// SQLite needs none of this, as its store notices when the file is replaced.
func (n *node) witnessLocked(a *Attempt) {
	if n.host.Store.IsServer() && !a.Placed() {
		n.forgotten[a.cohort] = a.Run
	}
}

func (n *node) uncheckedWitnesses() witnesses {
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.forgotten)
}

// dismiss drops the witnesses that a committed renewal has checked. A copy that has them
// open lacks that renewal too, so the next renewal would notice it.
func (n *node) dismiss(checked witnesses) {
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.DeleteFunc(n.forgotten, func(c cohort, run *storage.Run) bool { return checked[c] == run })
}

// anyReopened reports whether the store has one of the attempts as owner's again.
// A later claim of the same run, even one still under way, has another time.
func (w witnesses) anyReopened(r storage.Reader, owner string) bool {
	if len(w) == 0 {
		return false
	}
	ids, attempts := make([]int64, 0, len(w)), make(map[cohort]bool, len(w))
	for _, run := range w {
		if run.Owner == owner {
			ids, attempts[cohortOf(run, run)] = append(ids, run.ID), true
		}
	}
	for _, row := range r.OpenRuns(storage.OpenFilter{IDs: ids, Owner: &owner}) {
		if attempts[cohortOf(row, row)] {
			return true
		}
	}
	return false
}
