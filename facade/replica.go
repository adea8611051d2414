package facade

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/deadline"
	"github.com/punctual/punctual/internal/engine"
)

// MaxClockSkew is how far apart the clocks of replicas may be under a locker.
const MaxClockSkew = 5 * time.Second

// A planned time may be claimed until one skew after the time that follows it, and
// its lock is held for two more. So no replica finds it free a second time.
const (
	claimableFor = MaxClockSkew
	claimHeldFor = 3 * MaxClockSkew
	// lastClaimableFor stands in for the gap after a rule's last time.
	lastClaimableFor = time.Hour
)

var errStale = errors.New("too late to tell whether another replica has run it")

// replicaClaim is one run's dealings with the locker and the elector.
type replicaClaim struct {
	elected   bool      // only the leader may run it
	following time.Time // non-zero while its planned time is still to be claimed
	exclusive bool      // it must hold the task's name while it runs
	waits     bool      // for the name, rather than being skipped

	unlock  func()
	refusal error
}

func (t *task) claimLocked(next tick, manual bool) *replicaClaim {
	elected := t.schedule.elector != nil && t.timing.repeats() && !t.policy.local && !manual
	if !elected && !t.shared {
		return nil
	}
	c := &replicaClaim{elected: elected}
	if t.shared {
		c.following, c.exclusive = next.following, t.policy.overlap != allowOverlap
		c.waits = !t.skipsOverlapLocked()
	}
	return c
}

// acquire reports whether this replica runs the attempt.
func (c *replicaClaim) acquire(run *engine.Run, t *task, a *attempt) bool {
	ctx, cancel := t.withTimeout(run, a.policy.timeout)
	defer cancel()
	if c.refusal = nil; c.elected {
		c.refusal = t.schedule.elector.IsLeader(ctx)
	}
	// The time comes before the name, so that a replica which is only finding out
	// that it is too late never stands in the way of one with work to do.
	if c.refusal == nil && !c.following.IsZero() {
		c.refusal = c.claim(ctx, t, a.planned)
	}
	if c.refusal == nil && c.exclusive {
		c.refusal = c.lockName(ctx, t, run)
	}
	if c.refusal = cmp.Or(c.refusal, run.Err()); c.refusal == nil && t.canceled() {
		c.refusal = executor.ErrCanceled
	}
	return c.refusal == nil
}

func (c *replicaClaim) claim(ctx context.Context, t *task, planned time.Time) error {
	clock := t.schedule.clock
	left := func() time.Duration { return c.following.Add(claimableFor).Sub(clock.Now()) }
	if left() <= 0 {
		return errStale
	}
	// A locker that waits would be granted the lock when its holder lets go.
	ctx, cancel := t.withTimeout(ctx, left())
	defer cancel()
	unlock, err := t.lock(ctx, t.name+"@"+planned.UTC().Format(time.RFC3339Nano), nil)
	if err != nil {
		return err
	}
	if left() <= 0 {
		unlock()
		return errStale
	}
	// Not even a shutdown releases it sooner: a slower replica may be on its way.
	clock.AfterFunc(c.following.Add(claimHeldFor).Sub(clock.Now()), unlock)
	c.following = time.Time{}
	return nil
}

// lockName waits as part of the run, so that a shutdown drains it: no other
// replica will run this time.
func (c *replicaClaim) lockName(ctx context.Context, t *task, run *engine.Run) (err error) {
	for wait := 10 * time.Millisecond; ; wait = min(wait+wait/4, time.Second) {
		c.unlock, err = t.lock(ctx, t.name, run.Cancel)
		if err == nil || !c.waits || t.canceled() || executor.Sleep(ctx, wait) != nil {
			return err
		}
	}
}

func (t *task) withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return ctx, func() {}
	}
	return deadline.After(ctx, t.schedule.clock, timeout)
}

func (t *task) canceled() bool { return errors.Is(t.entry.Prevented(), executor.ErrCanceled) }

func (c *replicaClaim) release() {
	if unlock := c.unlock; unlock != nil {
		c.unlock = nil
		unlock()
	}
}

// lock takes a lock that may outlive ctx, as some back ends tie a lock to the
// context that it was taken with. If the lock can tell that it is lost, that calls onLost.
func (t *task) lock(ctx context.Context, key string, onLost func()) (unlock func(), err error) {
	lasting, cancel := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, cancel)()
	lock, err := t.schedule.locker.Lock(lasting, key)
	if err != nil {
		cancel()
		return nil, err
	}
	if leased, ok := lock.(interface{ Lost() <-chan struct{} }); ok && onLost != nil {
		lost := leased.Lost()
		go func() {
			select {
			case <-lost:
				onLost()
			case <-lasting.Done():
			}
		}()
	}
	logger := t.schedule.logger
	return func() {
		defer cancel()
		errorhandling.Shield(logger, "locker", func() {
			// Debug only: a lock that the back end has expired often cannot be unlocked.
			if err := lock.Unlock(lasting); err != nil {
				engine.Log(logger, slog.LevelDebug, "unlock failed", slog.String("key", key), slog.Any("error", err))
			}
		})
	}, nil
}
