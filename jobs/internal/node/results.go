package node

import (
	"slices"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
)

func (n *node) finish(a *Attempt) {
	defer n.handlers.Done()
	nothingToStore := a.HandedOff.Load() && a.outcome.State == ledger.Succeeded
	n.mu.Lock()
	a.done = true
	a.unwatchLocked()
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

// offerRoom repeats a claim that found none.
func (n *node) offerRoom() {
	n.mu.Lock()
	starved := n.starved
	n.starved = false
	n.mu.Unlock()
	if starved {
		n.claims.now()
	}
}

// storeResults stores the outcomes that wait, or keeps them for another try.
func (n *node) storeResults() error {
	n.storing.Lock()
	defer n.storing.Unlock()
	for {
		n.mu.Lock()
		batch := slices.Clone(n.finished[:min(len(n.finished), ledger.BatchSize)])
		n.mu.Unlock()
		if len(batch) == 0 {
			return nil
		}
		steps := each.Map(batch, func(a *Attempt) ledger.Step { return ledger.Step{RunID: a.Run.ID, JobID: a.Run.JobID, Apply: a.settle} })
		err := n.commit(steps, len(batch))
		n.note("store outcomes", err)
		if err != nil {
			return err
		}
		n.mu.Lock()
		n.finished = slices.Delete(n.finished, 0, len(batch))
		n.mu.Unlock()
		n.forget(batch...)
	}
}

func (a *Attempt) settle(l *ledger.Ledger) { l.Finish(a.Run, a.started, a.outcome, a.HandedOff.Load()) }

// commit applies steps, of which some store outcomes, and starts the requests
// that they let in.
func (n *node) commit(steps []ledger.Step, outcomes int) error {
	return n.withRoom(outcomes, func(owner string, room int) (c *ledger.Claim, err error) {
		err = n.host.CommitThen(steps, func(l *ledger.Ledger) {
			c = &ledger.Claim{Ledger: l, Owner: owner, Room: room}
			c.Refill(n.host.queues())
			n.place(c)
		})
		return c, err
	})
}
