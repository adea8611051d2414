package replica

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/deadline"
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/internal/guard"
)

var errLost = fmt.Errorf("%w: the run's lock could not be renewed, so its context was canceled; check the locker's back end", ErrLocker)

// Run is the context of an attempt.
type Run interface {
	context.Context
	Cancel()
}

// Claim is what one run needs of the other replicas, through all its attempts.
type Claim struct {
	Name    string
	Planned time.Time
	Timeout time.Duration // bounds each wait for the locker or the elector; zero for none

	Elected   bool          // only the leader may run it
	Following time.Time     // when the task's next time is due at the latest; if zero, Planned is not claimed
	Jitter    time.Duration // the run is due at Planned plus what [Jitter] gives for this bound
	Rest      time.Duration // for a fixed delay, the longest wait until the next run
	Exclusive bool          // no other replica may run the task meanwhile
	Waits     bool          // if another replica is running it, wait for that to end and do not skip

	// Canceled reports whether the task has been canceled, which ends a wait.
	Canceled func() bool

	peers      *Peers
	attempts   int    // calls of Acquire
	claimed    bool   // Planned is this replica's, for its retries too
	turn, name *lease // held during an attempt
}

// Acquire returns nil if this replica is to make the attempt, else the reason to
// skip it. If that is the locker's fault, it tells the error handler too.
// Either way, call [Claim.Release] afterwards.
func (p *Peers) Acquire(run Run, c *Claim) error {
	c.peers = p
	c.attempts++
	err := p.acquire(run, c)
	if errors.Is(err, ErrLocker) {
		c.report(err)
	}
	if err == nil {
		return run.Err()
	}
	return err
}

func (p *Peers) acquire(run Run, c *Claim) error {
	if c.Elected {
		ctx, cancel := p.limit(run, c.Timeout)
		defer cancel()
		if err := p.Elector.IsLeader(ctx); err != nil {
			return err
		}
	}
	mustClaim := !c.Following.IsZero() && !c.claimed
	if !mustClaim && c.Rest == 0 && !c.Exclusive {
		return nil
	}
	trial := p.renewTrial()
	if found := trial.read(); found.fault != nil {
		return found.fault
	}
	// The planned time is claimed before the name is leased. In the other order, a replica
	// that is about to lose the claim could hold the name that the winner needs.
	if mustClaim {
		if err := p.claimTime(run, trial, c); err != nil {
			return err
		}
		c.claimed = true
	}
	if err := trial.awaitVerdict(run); err != nil {
		return err
	}
	return p.takeLeases(run, trial, c)
}

func (p *Peers) takeLeases(run Run, trial *trial, c *Claim) (err error) {
	ctx, cancel := p.limit(run, c.Timeout)
	defer cancel()
	if c.Rest > 0 {
		c.turn, err = p.takeTurn(ctx, trial, c.Name)
		if err != nil {
			return p.explain(ctx, err)
		}
	}
	if !c.Exclusive {
		return nil
	}
	onLost := func() {
		run.Cancel()
		// The error handler hears once the run has returned, which may take long.
		guard.Warn(p.Logger, "run canceled: its lock could not be renewed", slog.String("task", c.Name))
	}
	// Stopping the schedule does not end this wait, just as it does not end a run. This
	// replica has claimed the planned time, so if it gave up now, no other would run it.
	for pause := 10 * time.Millisecond; ; pause = min(pause+pause/4, time.Second) {
		c.name, err = trial.lease(ctx, c.Name, onLost)
		if err == nil {
			return nil
		}
		err = p.explain(ctx, err)
		if !c.Waits || errors.Is(err, ErrLocker) || c.Canceled() || p.wait(ctx, pause, nil) != nil {
			return err
		}
	}
}

// Release lets other replicas run the task again, after its rest if it has one.
func (c *Claim) Release() {
	name, turn := c.name, c.turn
	c.name, c.turn = nil, nil
	if turn != nil {
		c.peers.keepTurn(c.Name, turn, c.Rest)
	}
	if name == nil {
		return
	}
	name.release()
	if name.wasLost() {
		c.report(errLost)
	}
}

func (c *Claim) report(err error) {
	event.Report(c.peers.OnError, c.peers.Logger, errorhandling.Failure{Task: c.Name, Planned: c.Planned, Attempt: c.attempts, Err: err})
}

func (p *Peers) limit(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return ctx, func() {}
	}
	return deadline.After(ctx, p.Clock, timeout)
}
