package node

import (
	"maps"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// A restore that loses a node's last renewal fails the next one. A younger copy
// loses only what was stored since, so each renewal also checks that the attempts
// which the node has forgotten meanwhile are no longer its own.

// A cohort is attempts for which the last one forgotten can stand witness. The
// local attempts of a claim are one: they were opened by one commit and are
// forgotten in the order of their outcomes, so a copy that has any of them open
// has the last one open. Hand-offs have no order, so a remote attempt is alone.
type cohort struct {
	attemptID, claimedAt int64
	remote               bool
}

// witnesses holds, as claimed, the run that each cohort forgot last.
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

// dismiss follows a committed renewal: a copy that is older lacks that too.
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
