package replica

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/internal/timemath"
)

// Lifetimes of a lock. Each is a little under a round figure, such as 8 s, so that a
// back end whose locks expire at that figure still holds the key when the trial checks.
const (
	// usualLifetime is what Redis's default of 8 s gives. A locker passes if its locks last this long.
	usualLifetime = 7250 * time.Millisecond
	// longestLifetime is the most that is relied on. No trial can show how long
	// a lock outlives its process, and a lease of a minute is common.
	longestLifetime = 59 * time.Second
)

// checkpoints are the ages at which the trial asks for its own lock again. The last
// can only show that locks of a minute do expire.
var checkpoints = []time.Duration{usualLifetime, 9 * time.Second, 14 * time.Second, 29 * time.Second, longestLifetime, 61 * time.Second}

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
	lifetime  time.Duration // a lock lasts at least this long; zero until the locker has passed
	expiresBy time.Duration // a lock is gone by this age; Never if that has not been seen
	roundTrip time.Duration // how long Lock took when it last granted a free key
	renews    bool          // locks renew themselves, and so end with their process
	waits     bool          // Lock waits for a held key, as far as is known

	fault   error         // why the locker cannot be used
	retryAt time.Duration // when a fault is worth another trial
}

// locksMayStay reports whether a lock that is never unlocked may stay taken for ever.
func (f findings) locksMayStay() bool { return !f.renews && f.expiresBy == timemath.Never }

// patience returns how long to give a call of Lock before taking its silence for a refusal.
// That is d, or longer if the locker needs longer to grant a free key. A locker that does
// not wait for held keys always answers, so for that one it is zero, which means no limit.
func (f findings) patience(d time.Duration) time.Duration {
	if !f.waits {
		return 0
	}
	return max(d, leastPatience, 2*f.roundTrip)
}

// A trial checks that Unlock frees a key. It also takes a lock, the sample, and sees for
// how long the locker refuses to grant that key again. Timers start each step.
type trial struct {
	peers   *Peers
	ctx     context.Context // ends with the trial
	cancel  context.CancelFunc
	decided chan struct{} // closed once the locker has passed or failed

	mu sync.Mutex
	findings
	sample *held
	born   time.Duration // from when the sample's age counts; neither changes once set
}

func (p *Peers) startTrial() *trial {
	t := &trial{peers: p, decided: make(chan struct{}), findings: findings{expiresBy: timemath.Never, waits: true}}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.after(0, t.begin)
	return t
}

// after takes a step of the trial after d, unless the trial is over by then. The keys
// that the step holds count as owed, so that Close does not leave one behind.
func (t *trial) after(d time.Duration, step func()) {
	t.peers.Clock.AfterFunc(d, func() {
		t.peers.owed.Add(+1)
		defer t.peers.owed.Add(-1)
		if t.ctx.Err() == nil {
			step()
		}
	})
}

func (p *Peers) latestTrial() *trial {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.trial
}

// renewTrial returns the latest trial, or starts a new one if its fault may have passed.
func (p *Peers) renewTrial() *trial {
	p.mu.Lock()
	defer p.mu.Unlock()
	if found := p.trial.read(); found.fault != nil && p.elapsed() >= found.retryAt {
		p.trial = p.startTrial()
	}
	return p.trial
}

func (t *trial) read() findings {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.findings
}

// awaitVerdict returns nil once the locker has passed, or else why it has not.
func (t *trial) awaitVerdict(ctx context.Context) error {
	if err := t.peers.wait(ctx, timemath.Never, t.decided); err != nil {
		return err
	}
	return t.read().fault
}

// note changes the findings, and reports whether it did: not once the trial is over.
func (t *trial) note(change func()) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return false
	}
	change()
	if (t.lifetime > 0 || t.fault != nil) && !simtime.Closed(t.decided) {
		close(t.decided)
	}
	return true
}

// end ends the trial. The fault counts only if the locker has not passed by now, and
// then stands for the given time. It unlocks the given locks, and then the sample.
func (t *trial) end(fault error, stands time.Duration, locks ...*held) {
	t.note(func() {
		t.cancel()
		if t.sample != nil {
			locks = append(locks, t.sample)
		}
		if t.lifetime == 0 {
			t.fault, t.retryAt = fault, t.peers.elapsed()+stands
		}
	})
	for _, h := range locks {
		h.unlock()
	}
}

// takeFreeKey locks a new key, which shows that the back end is there and how quickly it
// answers. If that fails, it ends the trial and returns nil.
func (t *trial) takeFreeKey() *held {
	h, err := t.peers.takeUnused(t.ctx)
	if err != nil {
		t.end(err, 0)
		return nil
	}
	t.note(func() { t.roundTrip = h.roundTrip() })
	return h
}

// checkAnswers follows a refusal, and reports whether the locker grants other keys. If
// not, the refusal was an outage and proves nothing, and the trial is over.
func (t *trial) checkAnswers() bool {
	if t.ctx.Err() != nil {
		return false
	}
	h := t.takeFreeKey()
	if h != nil {
		h.unlock()
	}
	return h != nil
}

func (t *trial) begin() {
	first := t.takeFreeKey()
	if first == nil {
		return
	}
	first.unlock()
	if _, ok := first.lock.(renewing); ok {
		t.accept(first.lock)
		return
	}
	if !t.checkFreed(first.key) {
		return
	}
	sample := t.takeFreeKey()
	if sample == nil {
		return
	}
	// The back end locked the sample half a round trip before its answer came, and will see a
	// challenge half a round trip after that is sent. So the sample is one round trip older there
	// than it seems here. Taking the quicker of two trips keeps its age from being overstated.
	born := sample.granted - min(first.roundTrip(), sample.roundTrip())
	if t.note(func() { t.sample, t.born = sample, born }) {
		t.checkAt(checkpoints)
	} else {
		sample.unlock()
	}
}

// accept passes a locker whose locks renew themselves, and so need no trying.
func (t *trial) accept(lock Lock) {
	t.note(func() {
		t.lifetime, t.renews = longestLifetime, true
		if _, ok := lock.(lingering); ok {
			t.lifetime, t.waits = timemath.Never, false
		}
	})
	t.end(nil, 0)
}

// checkFreed reports whether a key that was just unlocked is granted again in time. If
// it is not, it ends the trial.
func (t *trial) checkFreed(key string) bool {
	p := t.peers
	for giveUp := p.elapsed() + freeWithin; t.ctx.Err() == nil; _ = p.wait(t.ctx, leastPatience, nil) {
		isLast := p.elapsed() >= giveUp
		if h, err := p.take(t.ctx, key, t.read().patience(freeWithin)); err == nil {
			h.unlock()
			return true
		}
		if isLast && t.checkAnswers() {
			t.end(fmt.Errorf("%w: a key was still taken %v after Unlock, so a task could run only once; %s",
				ErrLocker, freeWithin, gormAdvice), verdictStands)
		}
	}
	return false
}

// checkAt challenges the sample at each of the ages.
func (t *trial) checkAt(ages []time.Duration) {
	if len(ages) == 0 {
		t.end(nil, 0)
		return
	}
	t.after(t.born+ages[0]-t.peers.elapsed(), func() {
		age := t.peers.elapsed() - t.born
		t.challenge()
		if t.checkAnswers() && t.note(func() { t.lifetime = min(age, longestLifetime) }) {
			t.checkAt(ages[1:])
		}
	})
}

// challenge asks for the sample's key, and ends the trial if that is granted. A locker
// that waits never says no, so silence for twice its round trip counts as a refusal.
//
// The trial makes one call at a time. A second would need a connection of its own,
// and setting that up takes several round trips.
func (t *trial) challenge() {
	p, asked := t.peers, t.peers.elapsed()
	patience := max(leastPatience, 2*t.read().roundTrip)
	answered := p.inBackground(func() {
		// A quick refusal is asked for twice, so that a call which fails by chance does not pass for one.
		for try := 0; try < 2 && t.ctx.Err() == nil && (try == 0 || p.elapsed()-asked < leastPatience); try++ {
			if h, err := p.take(t.ctx, t.sample.key, patience); err == nil {
				t.expired(h)
			}
		}
	})
	_ = p.wait(t.ctx, 2*patience, answered) // Lock may take no notice of its context
	t.note(func() { t.waits = p.elapsed()-asked >= patience })
}

// expired ends the trial, because the sample's key was granted again.
func (t *trial) expired(again *held) {
	t.note(func() {
		if t.lifetime > 0 {
			t.expiresBy = again.granted - t.sample.asked
		}
	})
	age := again.granted - t.read().roundTrip - t.born
	if age > usualLifetime+stopWithin { // too late to show that locks last under 8 s
		t.end(fmt.Errorf("%w yet: a call was held up while it tried how long a lock lasts, so it will try again", ErrLocker), 0, again)
		return
	}
	t.end(fmt.Errorf("%w: it granted a key again within %v, while it was held, and locks must last for 8s; "+
		"with gocron-redis-lock, raise WithExpiry; %s", ErrLocker, age.Round(100*time.Millisecond), gormAdvice), verdictStands, again)
}
