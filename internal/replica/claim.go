package replica

import (
	"context"
	"errors"
	"hash/crc32"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/punctual/punctual/internal/guard"
)

const (
	// claimPatience is the longest wait for a claim that another replica may have.
	claimPatience = 3 * time.Second
	// provenHeadStart is how long a replica whose locker is still on trial holds its claim
	// back. A claim may be 2.25 s late (usualLifetime less MaxClockSkew), so this leaves
	// 0.75 s for a busy process.
	provenHeadStart = 1500 * time.Millisecond
)

var errStale = errors.New("too late to tell whether another replica has run it")

// Jitter returns a delay below bound that is the same on every replica.
func Jitter(name string, planned time.Time, bound time.Duration) time.Duration {
	if bound <= 0 {
		return 0
	}
	random := rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(name))), uint64(planned.UnixNano()))
	return time.Duration(random.Uint64() % uint64(bound))
}

// claimTime makes the planned time this replica's, by locking a key named for it.
//
// A replica whose clock is ahead may have locked that key up to MaxClockSkew before the
// time came here, and its lock may have expired since. So being granted the key proves
// something only while lateness plus skew is within a lock's lifetime.
func (p *Peers) claimTime(ctx context.Context, trial *trial, c *Claim) error {
	due := c.Planned.Add(Jitter(c.Name, c.Planned, c.Jitter))
	// After missed times, the scheduler has waited for the jitter of the first of them, not
	// for that of Planned. All replicas must ask at the same time, so wait for the rest.
	if err := p.wait(ctx, min(p.Clock.Until(due), c.Jitter), nil); err != nil {
		return err
	}
	// A replica on trial could not run the time for some seconds. So it asks as late as
	// it safely can, and one that has passed its trial gets there first.
	headStart := provenHeadStart - 2*trial.read().roundTrip - p.Clock.Since(due)
	if err := p.wait(ctx, min(headStart, provenHeadStart), trial.decided); err != nil {
		return err
	}
	found := trial.read()
	if found.fault != nil {
		return found.fault
	}
	found.lifetime = max(found.lifetime, usualLifetime) // if it is still on trial, the caller waits for the verdict
	gap := c.Following.Sub(due)
	window := min(found.lifetime-MaxClockSkew, gap+MaxClockSkew) // how late a claim may be
	if late := p.Clock.Since(due); late >= window {
		return p.stale(c, late, found)
	}

	// With a locker whose Lock waits, the replicas that lose the claim wait in vain, and must
	// give up in time for the next one. But if they gave up before a slow locker could grant
	// a free key, nobody would run. So patience is never less than that takes.
	patience := found.patience(min(claimPatience, window-p.Clock.Since(due), gap/2))
	limited, cancel := p.limit(ctx, c.Timeout)
	defer cancel()
	claim, err := p.take(limited, c.Name+"@"+c.Planned.UTC().Format(time.RFC3339Nano), patience)
	if err != nil {
		return p.explain(limited, err)
	}
	late := p.Clock.Since(due)
	if late >= window {
		claim.unlock()
		return p.stale(c, late, found)
	}
	// The key must stay locked while any replica may still ask for it. That is for the widest
	// window, gap plus MaxClockSkew, on a clock that is MaxClockSkew behind, with as much to spare.
	if keep := gap + 3*MaxClockSkew - late; !claim.linger(keep) {
		claim.unlockAfter(min(keep, longestLifetime+MaxClockSkew))
	}
	return nil
}

// stale returns the error for a claim that came too late. If the task's next time has
// not come yet, longer locks would have saved the run, so it logs that.
func (p *Peers) stale(c *Claim, late time.Duration, found findings) error {
	if p.Clock.Now().Before(c.Following) && p.throttle(&p.nextWarn, time.Minute) {
		guard.Warn(p.Logger, "run skipped: it is later than the locker's locks are known to last, so another replica may have run it",
			slog.String("task", c.Name), slog.Duration("late", late), slog.Duration("allowed", found.lifetime-MaxClockSkew))
	}
	return errStale
}
