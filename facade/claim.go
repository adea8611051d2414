package facade

import (
	"errors"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/replica"
)

// claim says what a run needs of the other replicas: nil if nothing.
func (e *edit) claim(next tick, manual bool) *replica.Claim {
	elected := e.schedule.elector != nil && e.kind.repeats() && !e.local && !manual
	if !elected && !e.shared(e.kind) {
		return nil
	}
	c := &replica.Claim{Name: e.name, Planned: next.planned, Timeout: e.timeout, Elected: elected, Canceled: e.handle.canceled}
	if !e.shared(e.kind) {
		return c
	}
	c.Exclusive, c.Waits = e.overlap != allowOverlap, e.overlap != skipOverlap
	if e.kind != fixedDelay {
		c.Following, c.Jitter = next.following, next.jitter
	} else if !manual {
		c.Rest = e.span + e.jitter
	}
	return c
}

func (h *Handle) canceled() bool { return errors.Is(h.entry().Prevented(), executor.ErrCanceled) }
