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

const claimPatience = 3 * time.Second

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
// The replica whose clock is furthest ahead may have locked that key one skew
// before the time came here. Being granted the key proves something only while
// that lock would still be there: lateness + skew must be within a lock's lifetime.
func (p *Peers) claimTime(ctx context.Context, trial *trial, c *Claim) error {
	due := c.Planned.Add(Jitter(c.Name, c.Planned, c.Jitter))
	// A replica that has caught up may not have waited for this time's jitter.
	if early := min(p.Clock.Until(due), c.Jitter); early > 0 {
		if err := p.wait(ctx, early, nil); err != nil {
			return err
		}
	}
	found, _ := trial.read()
	if !found.over {
		found.lifetime = max(found.lifetime, usualLifetime) // to be confirmed below
	}
	window := min(found.lifetime-MaxClockSkew, c.Following.Sub(due)+MaxClockSkew)
	if late := p.Clock.Since(due); late >= window {
		return p.stale(c, late, found)
	}

	// A locker that waits makes those who have lost wait too, and they must be
	// back for the next claim. Yet if all gave up on a slow one, nobody would run.
	patience := found.limit(min(claimPatience, window-p.Clock.Since(due), c.Following.Sub(due)/2))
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
	// It must outlast the widest window that any replica's trial can allow.
	keep := c.Following.Sub(due) + 3*MaxClockSkew - late
	if !claim.linger(keep) {
		p.Clock.AfterFunc(min(keep, longestLifetime+MaxClockSkew), claim.unlock)
	}

	found, err = trial.await(ctx, late+MaxClockSkew)
	if err == nil && late+MaxClockSkew > found.lifetime {
		return p.stale(c, late, found)
	}
	return err
}

// stale refuses a late claim. If only the locks' lifetime is in the way, it logs that.
func (p *Peers) stale(c *Claim, late time.Duration, found findings) error {
	if p.Clock.Now().Before(c.Following) && p.isTime(&p.nextWarn, time.Minute) {
		guard.Log(p.Logger, slog.LevelWarn, "run skipped: it is later than the locker's locks are known to last, so another replica may have run it",
			slog.String("task", c.Name), slog.Duration("late", late), slog.Duration("allowed", found.lifetime-MaxClockSkew))
	}
	return errStale
}
