package replica

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/punctual/punctual/internal/timemath"
)

// Lifetimes of a lock. Each is a little under a round figure, so that it can
// be confirmed of a back end that is set to that figure.
const (
	// leastLifetime leaves a replica one second in which to claim a time.
	leastLifetime = MaxClockSkew + time.Second
	// usualLifetime is what Redis's default of 8 s gives. A run waits for the
	// trial to get this far, and no further.
	usualLifetime = 7250 * time.Millisecond
	// longestLifetime is the most that is relied on. No trial can show how long
	// a lock outlives its process, and a lease of a minute is common.
	longestLifetime = 59 * time.Second
)

// checkpoints are the ages at which the trial asks for its own lock again.
var checkpoints = []time.Duration{
	0, 2 * time.Second, 4 * time.Second, leastLifetime, usualLifetime,
	9 * time.Second, 14 * time.Second, 29 * time.Second, longestLifetime,
}

const (
	// leastPatience is how long silence from a quick locker takes to count as a refusal.
	leastPatience = 200 * time.Millisecond
	// freeWithin is how soon an unlocked key must be free.
	freeWithin = 1500 * time.Millisecond
	// verdictStands is how long a locker that failed is left alone. It is tried
	// again because a restart of the back end looks like a short lifetime.
	verdictStands = time.Minute
)

const gormAdvice = "with gocron-gorm-lock, set WithJobIdentifier to a constant, WithTTL(0) and WithCleanInterval(250*time.Millisecond)"

var errAbandoned = errors.New("the schedule has stopped")

// findings is what a trial has shown so far.
type findings struct {
	lifetime time.Duration // a lock lasts at least this long
	waits    bool          // Lock waits for a held key, as far as is known
	patience time.Duration // time enough for Lock to grant a free key

	over    bool
	fault   error         // why the locker cannot be used
	retryAt time.Duration // when a fault is worth another trial
}

// limit is the patience for a call of Lock: d for a locker that waits, and no
// limit for one that answers as soon as it can.
func (f findings) limit(d time.Duration) time.Duration {
	if !f.waits {
		return 0
	}
	return max(d, f.patience)
}

// A trial takes a lock, the sample, and sees for how long the locker refuses to
// grant it again. Each step sets a timer for the next.
type trial struct {
	peers  *Peers
	ctx    context.Context // ends with the trial
	cancel context.CancelFunc

	mu sync.Mutex
	findings
	sample  *held
	changed chan struct{} // closed, and replaced, when the findings change
}

func (p *Peers) startTrial() *trial {
	t := &trial{peers: p, changed: make(chan struct{})}
	t.waits, t.patience = true, leastPatience
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.after(0, t.begin)
	return t
}

// currentTrial starts a new one if the last one's fault may have passed.
func (p *Peers) currentTrial() *trial {
	p.mu.Lock()
	defer p.mu.Unlock()
	if found, _ := p.trial.read(); found.fault != nil && p.elapsed() >= found.retryAt {
		p.trial = p.startTrial()
	}
	return p.trial
}

func (t *trial) read() (findings, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.findings, t.changed
}

// await returns once locks are known to last for lifetime, or the trial is over.
func (t *trial) await(ctx context.Context, lifetime time.Duration) (findings, error) {
	for {
		found, changed := t.read()
		if found.over || found.lifetime >= max(lifetime, leastLifetime) {
			return found, found.fault
		}
		if err := t.peers.wait(ctx, time.Hour, changed); err != nil {
			return found, err
		}
	}
}

// note changes the findings, unless the trial is over, and reports whether it did.
func (t *trial) note(change func()) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over {
		return false
	}
	change()
	close(t.changed)
	t.changed = make(chan struct{})
	return true
}

// end ends the trial. A fault counts only if the locker has not passed by now.
func (t *trial) end(fault error, stands time.Duration) {
	var sample *held
	t.note(func() {
		t.over, sample = true, t.sample
		if t.lifetime < leastLifetime {
			t.fault, t.retryAt = fault, t.peers.elapsed()+stands
		}
	})
	t.cancel()
	if sample != nil {
		sample.unlock()
	}
}

func (t *trial) abandon() { t.end(errAbandoned, 0) }

func (t *trial) after(d time.Duration, step func()) {
	t.peers.Clock.AfterFunc(d, func() {
		if t.ctx.Err() == nil {
			step()
		}
	})
}

func (t *trial) begin() {
	sample, err := t.peers.takeUnused(t.ctx)
	if err != nil {
		t.end(err, 0)
		return
	}
	if !t.note(func() { t.sample = sample }) {
		sample.unlock()
		return
	}
	if _, ok := sample.lock.(renewing); ok {
		t.accept(sample.lock)
	} else if key, ok := t.useAnotherKey(); ok {
		t.checkFreed(key, t.peers.elapsed())
	}
}

// accept passes a locker whose locks answer for their own lifetime.
func (t *trial) accept(lock Lock) {
	t.note(func() {
		t.lifetime = longestLifetime
		if _, ok := lock.(lingering); ok {
			t.lifetime, t.waits = timemath.Never, false
		}
	})
	t.end(nil, 0)
}

// useAnotherKey locks and unlocks a new key. That shows that the back end is
// there, and how quickly it answers.
func (t *trial) useAnotherKey() (key string, ok bool) {
	h, err := t.peers.takeUnused(t.ctx)
	if err != nil {
		t.end(err, 0)
		return "", false
	}
	h.unlock()
	return h.key, t.note(func() { t.patience = max(leastPatience, 3*(h.granted-h.asked)) })
}

// checkFreed goes on to the checkpoints once a key that was unlocked is granted again.
func (t *trial) checkFreed(key string, unlocked time.Duration) {
	isLast := t.peers.elapsed()-unlocked >= freeWithin
	if h, err := t.peers.take(t.ctx, key, freeWithin); err == nil {
		h.unlock()
		t.checkAt(checkpoints)
	} else if !isLast {
		t.after(leastPatience, func() { t.checkFreed(key, unlocked) })
	} else if _, ok := t.useAnotherKey(); ok {
		t.end(fmt.Errorf("%w: a key was still taken %v after Unlock, so a task could run only once; %s",
			ErrLocker, freeWithin, gormAdvice), verdictStands)
	}
}

// checkAt challenges the sample at each of the ages. It does so twice, so that
// one call that fails by chance does not pass for a refusal.
func (t *trial) checkAt(ages []time.Duration) {
	if len(ages) == 0 {
		t.end(nil, 0)
		return
	}
	t.after(ages[0]-t.age(), func() {
		age := min(t.age(), longestLifetime)
		t.challenge(func() {
			t.challenge(func() {
				t.note(func() { t.lifetime = age })
				t.checkAt(ages[1:])
			})
		})
	})
}

func (t *trial) age() time.Duration { return t.peers.elapsed() - t.sample.granted }

// challenge asks for the sample's key, and calls refused unless it is granted.
// It does not wait for Lock, which may take no notice of its context.
func (t *trial) challenge(refused func()) {
	if _, ok := t.useAnotherKey(); !ok {
		return
	}
	found, _ := t.read()
	t.after(0, func() {
		t.after(found.patience, refused)
		asked := t.peers.elapsed()
		h, err := t.peers.take(t.ctx, t.sample.key, found.patience)
		if err != nil {
			t.note(func() { t.waits = t.peers.elapsed()-asked >= found.patience })
			return
		}
		t.expired(t.age())
		h.unlock()
	})
}

// expired ends the trial, as the sample's key was granted again at this age.
func (t *trial) expired(age time.Duration) {
	if age > usualLifetime {
		t.end(fmt.Errorf("%w yet: this process was held up while it tried how long a lock lasts, and will try again", ErrLocker), 0)
		return
	}
	t.end(fmt.Errorf("%w: it granted a key again after %v, while it was held, and locks must last for 8s; "+
		"with gocron-redis-lock, raise WithExpiry; %s", ErrLocker, age.Round(100*time.Millisecond), gormAdvice), verdictStands)
}
