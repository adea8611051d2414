package node

import (
	"slices"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
)

func (n *node) finish(a *Attempt) {
	defer n.handlers.Done()
	if a.HandedOff.Load() && a.outcome.State == ledger.Succeeded {
		n.forget(a)
		return
	}
	n.mu.Lock()
	a.done, n.finished = true, append(n.finished, a)
	first := len(n.finished) == 1
	n.mu.Unlock()
	if first {
		n.results.now()
	}
}

func (n *node) forget(attempts ...*Attempt) {
	n.mu.Lock()
	for _, a := range attempts {
		if n.held[a.id()] == a { // a postponed one may have been claimed again
			delete(n.held, a.id())
		}
	}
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
		err := n.host.Commit(each.Map(batch, func(a *Attempt) ledger.Step { return ledger.Step{RunID: a.Run.ID, Apply: a.settle} }))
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
