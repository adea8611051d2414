package replica

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
)

const (
	// spareSuffix makes the second key of a lease.
	spareSuffix = "@spare"
	// retakeEvery is the pause between tries at a key that is being renewed.
	retakeEvery = 50 * time.Millisecond
	// stopWithin is how long before a lease runs out its run is told to stop.
	stopWithin = 500 * time.Millisecond
)

var errTooSlow = errors.New("the first of two locks ran out while waiting for the second")

// A lease keeps other replicas from a name for as long as it is needed.
//
// A locker has no call that renews a lock. So a lease is two keys, and needs
// both to begin. Its holder then unlocks and locks them again in turn, as a
// climber moves one hand at a time: one is always held, so nobody else gets both.
// A lock that renews itself needs no second key.
type lease struct {
	peers  *Peers
	trial  *trial
	onLost func()
	ctx    context.Context // ends with the lease
	cancel context.CancelFunc

	mu           sync.Mutex
	older, newer *held           // older is nil while it is renewed, or if it is not needed
	next, expiry clockwork.Timer // call renew, and lose when newer runs out
	lost         bool
}

// lease takes name, or fails if another replica has it. If it is lost before it
// is released, that calls onLost.
func (t *trial) lease(ctx context.Context, name string, onLost func()) (*lease, error) {
	p := t.peers
	found := t.read()
	first, err := p.take(ctx, name, found.patience(time.Second))
	if err != nil {
		return nil, err
	}
	l := &lease{peers: p, trial: t, onLost: onLost, newer: first}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	if lock, ok := first.lock.(renewing); ok {
		go l.watch(lock.Lost())
		return l, nil
	}
	// The first key may have come free only because its holder is renewing it. So this
	// replica waits for the second as briefly as it can, and else gives the first back.
	second, err := p.take(ctx, name+spareSuffix, found.patience(0))
	if err == nil && !l.advance(second) {
		err = errTooSlow
	}
	if err != nil {
		l.release()
		return nil, err
	}
	return l, nil
}

func (l *lease) watch(lost <-chan struct{}) {
	select {
	case <-lost:
		l.lose()
	case <-l.ctx.Done():
	}
}

// advance makes next the newer key. It unlocks next instead, and reports false,
// if the lease ended or ran out before next was granted.
func (l *lease) advance(next *held) bool {
	found := l.trial.read()
	lifetime, clock := found.lifetime-stopWithin, l.peers.Clock
	l.mu.Lock()
	if l.ended() || next.granted-l.newer.asked >= lifetime {
		l.mu.Unlock()
		next.unlock()
		return false
	}
	defer l.mu.Unlock()
	l.stopTimersLocked()
	l.older, l.newer = l.newer, next
	age := l.peers.elapsed() - next.asked
	l.next = clock.AfterFunc(lifetime/4-age, l.renew)
	l.expiry = clock.AfterFunc(lifetime-age, l.lose)
	return true
}

// renew gives back the older key, and locks it again so that it is the newer.
func (l *lease) renew() {
	l.mu.Lock()
	older := l.older
	l.older = nil
	l.mu.Unlock()
	if older != nil {
		older.unlock()
		l.retake(older.key)
	}
}

// retake tries to lock key until it succeeds. If it never does, the expiry timer ends the lease.
func (l *lease) retake(key string) {
	if l.ended() {
		return
	}
	found := l.trial.read()
	next, err := l.peers.take(l.ctx, key, found.patience(time.Second))
	if err != nil {
		l.peers.Clock.AfterFunc(retakeEvery, func() { l.retake(key) })
	} else if !l.advance(next) {
		l.lose()
	}
}

func (l *lease) ended() bool { return l.ctx.Err() != nil }

func (l *lease) lose() {
	l.mu.Lock()
	wasHeld := !l.ended()
	l.lost = l.lost || wasHeld
	l.cancel()
	l.mu.Unlock()
	if wasHeld {
		l.onLost()
	}
}

func (l *lease) wasLost() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lost
}

func (l *lease) release() { l.releaseAfter(0) }

// releaseAfter frees the name after d if the back end can see to that, else now.
func (l *lease) releaseAfter(d time.Duration) {
	l.mu.Lock()
	l.cancel()
	l.stopTimersLocked()
	older, newer := l.older, l.newer
	l.older, l.newer = nil, nil
	l.mu.Unlock()
	for _, h := range []*held{newer, older} {
		if h != nil && (d <= 0 || !h.linger(d)) {
			h.unlock()
		}
	}
}

func (l *lease) stopTimersLocked() {
	if l.next != nil {
		l.next.Stop()
		l.expiry.Stop()
	}
}
