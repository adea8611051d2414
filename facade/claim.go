package facade

import (
	"errors"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/replica"
)

// claimFor describes what the elector and the locker must grant before the tick's run may
// start. It returns nil if this replica need not ask.
func (v *view) claimFor(t *tick) *replica.Claim {
	elected := v.schedule.elector != nil && v.kind.repeats() && !v.local && !t.manual
	if !elected && !v.isShared(v.kind) {
		return nil
	}
	c := &replica.Claim{Name: v.name(), Planned: t.planned, Timeout: v.timeout, Elected: elected, Canceled: v.isCanceled}
	if !v.isShared(v.kind) {
		return c
	}
	c.Exclusive, c.Waits = v.overlap != allowOverlap, v.overlap != skipOverlap
	if v.kind != fixedDelay {
		c.Following, c.Jitter = t.following, t.jitterBound
	} else if !t.manual {
		c.Rest = v.gap + v.jitter
	}
	return c
}

func (t *task) isCanceled() bool {
	return errors.Is(t.entry.Snapshot().Prevented(), executor.ErrCanceled)
}

// acquireClaim returns nil if this replica is to make the attempt, else the reason to skip it.
//
// A locker may take seconds to refuse. So the worker gives up its place in the pool
// meanwhile, and waits for one again only if the attempt is this replica's.
func (a *attempt) acquireClaim() error {
	a.worker.StepAside()
	if err := a.schedule.peers.Acquire(a.worker.Call, a.claim); err != nil {
		return err
	}
	if err := a.worker.StepBack(); err != nil {
		return err
	}
	if a.task.isCanceled() {
		return executor.ErrCanceled
	}
	a.began = a.schedule.clocks.Now()
	return nil
}
