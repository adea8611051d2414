// Package replica decides which of a program's copies runs a task.
//
// All it has is a locker that it does not know: Lock may wait or fail at once,
// a lock may expire, and a refusal looks the same as an outage. So it first
// tries the locker (trial.go), and then relies only on what it has seen.
//
// A planned time belongs to whoever locks "name@time" (claim.go). A run keeps
// others out with a lease on "name" (lease.go). A fixed delay has no planned
// times in common, so one replica keeps the turn from run to run (turn.go).
// Giving a lock back can fail too, and is seen through in unlock.go.
package replica

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/internal/simtime"
)

// MaxClockSkew is how far apart the clocks of replicas may be.
const MaxClockSkew = 5 * time.Second

// ErrLocker is wrapped by every error that the locker is to blame for.
var ErrLocker = errors.New("the locker cannot keep replicas apart")

// Lock is a lock that has been granted.
type Lock interface {
	Unlock(ctx context.Context) error
}

// Locker grants a key, or says why not.
type Locker func(ctx context.Context, key string) (Lock, error)

// Elector returns nil while this replica leads.
type Elector interface {
	IsLeader(ctx context.Context) error
}

// Config is what [New] needs.
type Config struct {
	Locker  Locker
	Elector Elector
	Clock   clockwork.Clock
	Logger  *slog.Logger
	OnError errorhandling.Handler
}

// Peers is one replica's dealings with the others. Between calls it has no
// goroutine, only timers.
type Peers struct {
	Config
	clocks *clocks.Pair // all times of locks are on its steady clock
	owed   atomic.Int64 // locks that no run needs, and that are still to be unlocked

	mu        sync.Mutex
	trial     *trial           // the latest
	turns     map[string]*turn // of the fixed delays that rest here, by name
	nextCheck time.Duration    // when a refusal is next suspected of being an outage
	nextWarn  time.Duration    // when a late claim is next logged
}

// New begins to try the locker. With neither locker nor elector it returns nil.
func New(config Config) *Peers {
	if config.Locker == nil && config.Elector == nil {
		return nil
	}
	p := &Peers{Config: config, clocks: clocks.New(config.Clock), turns: map[string]*turn{}}
	if p.Locker != nil {
		p.mu.Lock() // the trial's first step runs on a timer, and may ask for p.trial at once
		defer p.mu.Unlock()
		p.trial = p.startTrial()
	}
	return p
}

// Close gives up what is held between runs. Call it after the last run. If ctx ends
// first, the unlocking goes on in the background.
func (p *Peers) Close(ctx context.Context) {
	if p == nil || p.Locker == nil {
		return
	}
	p.mu.Lock()
	trial, turns := p.trial, p.turns
	p.turns = map[string]*turn{}
	p.mu.Unlock()

	_ = p.wait(ctx, time.Hour, p.inBackground(func() {
		for _, turn := range turns {
			turn.expiry.Stop()
			turn.lease.releaseAfter(turn.restsUntil - p.elapsed())
		}
	}))
	// Wait for unlocks twice. The trial goes on during the first wait, as it may yet show that
	// locks expire, which ends that wait. Ending the trial then unlocks its own keys, and the
	// second wait is for those.
	clean := p.awaitUnlocks(ctx, trial)
	_ = p.wait(ctx, time.Hour, p.inBackground(func() { trial.end(errAbandoned, 0) }))
	if !clean || !p.awaitUnlocks(ctx, trial) {
		guard.Warn(p.Logger, "shutdown leaves locks behind; unless the locker expires them, delete them once this process has exited")
	}
}

// inBackground calls work on another goroutine, which a fake clock knows of. The
// channel is closed when work has returned.
func (p *Peers) inBackground(work func()) <-chan struct{} {
	done := make(chan struct{})
	p.Clock.AfterFunc(0, func() {
		defer close(done)
		work()
	})
	return done
}

func (p *Peers) elapsed() time.Duration { return p.clocks.Steady() }

// wait returns after d, or sooner if wake is closed or ctx ends.
func (p *Peers) wait(ctx context.Context, d time.Duration, wake <-chan struct{}) error {
	if d > 0 && !simtime.Closed(wake) {
		p.clocks.Sleep(d, simtime.Signal{C: wake}, simtime.Signal{C: ctx.Done()})
	}
	return ctx.Err()
}

// throttle lets something happen at most once in gap. It reports whether next has
// come, and if so puts it off by gap.
func (p *Peers) throttle(next *time.Duration, gap time.Duration) bool {
	now := p.elapsed()
	p.mu.Lock()
	defer p.mu.Unlock()
	if now < *next {
		return false
	}
	*next = now + gap
	return true
}
