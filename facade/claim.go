package facade

import (
	"errors"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/replica"
)

// claimLocked says what a run needs of the other replicas: nil if nothing.
func (t *task) claimLocked(next tick, manual bool) *replica.Claim {
	elected := t.schedule.elector != nil && t.timing.repeats() && !t.policy.local && !manual
	if !elected && !t.shared {
		return nil
	}
	c := &replica.Claim{Name: t.name, Planned: next.planned, Timeout: t.policy.timeout, Elected: elected, Canceled: t.canceled}
	if !t.shared {
		return c
	}
	c.Exclusive, c.Waits = t.policy.overlap != allowOverlap, !t.skipsOverlapLocked()
	if t.timing.kind != fixedDelay {
		c.Following, c.Jitter = next.following, t.policy.jitter
	} else if !manual {
		c.Rest = t.timing.period + t.policy.jitter
	}
	return c
}

func (t *task) canceled() bool { return errors.Is(t.entry.Prevented(), executor.ErrCanceled) }
