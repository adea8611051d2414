package replica

import (
	"context"
	"time"

	"github.com/jonboulle/clockwork"
)

const (
	turnSuffix = "@turn"
	// turnGrace is how late a run may be before its replica gives up the turn.
	turnGrace = 5 * time.Second
)

// A turn is the right to run a fixed delay. Its replica keeps it through the
// rest that follows a run, and into the next run. So the delay is counted on one
// clock, and the others take over only when this one has stopped running the task.
type turn struct {
	lease      *lease
	restsUntil time.Duration
	expiry     clockwork.Timer
}

// takeTurn returns the lease that this replica has kept since its last run of the task.
// If it has none, it asks the locker for one.
func (p *Peers) takeTurn(ctx context.Context, trial *trial, name string) (*lease, error) {
	p.mu.Lock()
	kept := p.turns[name]
	delete(p.turns, name)
	p.mu.Unlock()
	if kept != nil {
		kept.expiry.Stop()
		if !kept.lease.ended() {
			return kept.lease, nil
		}
		kept.lease.release()
	}
	// Nothing need happen if the turn is lost: the run has its own lease on the name.
	return trial.lease(ctx, name+turnSuffix, func() {})
}

// keepTurn holds on to the lease until the task's next run. If that does not come, say
// because the task was paused, it releases the lease so that another replica can take over.
func (p *Peers) keepTurn(name string, lease *lease, rest time.Duration) {
	kept := &turn{lease: lease, restsUntil: p.elapsed() + rest}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turns[name] = kept
	kept.expiry = p.Clock.AfterFunc(rest+turnGrace, func() {
		p.mu.Lock()
		unused := p.turns[name] == kept
		if unused {
			delete(p.turns, name)
		}
		p.mu.Unlock()
		if unused {
			lease.release()
		}
	})
}
