package node

import (
	"slices"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/claim"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/settle"
	"github.com/punctual/punctual/jobs/model"
)

// finish queues an attempt's outcome to be stored. A remote attempt that was sent has none
// yet: its worker reports that.
func (n *node) finish(a *Attempt) {
	defer n.handlers.Done()
	nothingToStore := a.HandedOff.Load() && a.outcome.State == model.Succeeded
	n.mu.Lock()
	a.done = true
	a.unwatchLocked()
	n.noteDoneLocked(a)
	if !nothingToStore {
		n.finished = append(n.finished, a)
	}
	first := len(n.finished) == 1
	n.mu.Unlock()
	if nothingToStore {
		n.forget(a)
	} else if first {
		n.results.now()
	}
}

// forget drops attempts that have nothing left to store, which frees their room on the node.
func (n *node) forget(attempts ...*Attempt) {
	n.mu.Lock()
	for _, a := range attempts {
		n.witnessLocked(a)
		if n.held[a.id()] == a { // a postponed one may have been claimed again
			delete(n.held, a.id())
		}
	}
	n.mu.Unlock()
	n.offerRoom()
}

// offerRoom asks for a claim now if an earlier one found the node full.
func (n *node) offerRoom() {
	n.mu.Lock()
	starved := n.starved
	n.starved = false
	n.mu.Unlock()
	if starved {
		n.claims.now()
	}
}

// noteStart has the time stored at which an attempt really began, if a rate counts it.
func (n *node) noteStart(a *Attempt) {
	if !a.Definition.HasRate() || a.started.Equal(a.Run.AttemptAt) {
		return
	}
	step := book.Step{RunID: a.Run.ID, JobID: a.Run.JobID, Apply: func(l *ledger.Ledger) { settle.Began(l, a.Run, a.started) }}
	n.mu.Lock()
	n.starts = append(n.starts, step)
	first := len(n.starts) == 1
	n.mu.Unlock()
	if first {
		n.results.now()
	}
}

// storeResults stores the starts and the outcomes that wait, or keeps them for another try.
func (n *node) storeResults() error {
	n.storing.Lock()
	defer n.storing.Unlock()
	for {
		n.mu.Lock()
		starts := slices.Clone(n.starts)
		batch := slices.Clone(n.finished[:min(len(n.finished), ledger.BatchSize)])
		n.mu.Unlock()
		if len(starts)+len(batch) == 0 {
			return nil
		}
		err := n.commit(append(starts, each.Map(batch, (*Attempt).outcomeStep)...), len(batch))
		n.note("store outcomes", err)
		if err != nil {
			return err
		}
		n.mu.Lock()
		n.starts = slices.Delete(n.starts, 0, len(starts))
		n.finished = slices.Delete(n.finished, 0, len(batch))
		n.mu.Unlock()
		n.forget(batch...)
	}
}

func (a *Attempt) outcomeStep() book.Step {
	step := book.Step{RunID: a.Run.ID, JobID: a.Run.JobID, MayBeCommitted: a.mayCommit.Load()}
	step.Apply = func(l *ledger.Ledger) { settle.Finish(l, a.Run, a.started, a.outcome, a.HandedOff.Load()) }
	if a.Run.IsRequest {
		step.Inbox = book.InboxKeys // so that the same transaction may fill its slot again
	}
	return step
}

// commit applies steps and, in the same transaction, starts the requests that they have
// added or freed slots for. outcomes is how many of the steps store an outcome.
func (n *node) commit(steps []book.Step, outcomes int) error {
	return n.withRoom(outcomes, func(owner string, room int) (c *claim.Claim, err error) {
		err = n.host.CommitThen(steps, func(l *ledger.Ledger, keysAreFiled bool) {
			c = n.newClaim(l, owner, room) // in any case, to drop the claim of a try that was rolled back
			if keysAreFiled {
				c.Refill()
				n.place(c)
			}
		})
		return c, err
	})
}
