package replica

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/punctual/punctual/internal/guard"
)

const (
	// answerWithin bounds a call that has nothing to wait for.
	answerWithin = 5 * time.Second
	// checkEvery bounds the extra calls that tell an outage from a refusal.
	checkEvery = 10 * time.Second
)

// renewing is a lock that lasts until it is unlocked, or else says so.
type renewing interface {
	Lost() <-chan struct{}
}

// lingering is a lock that can stay taken for a set time after its process has gone.
type lingering interface {
	UnlockAfter(ctx context.Context, d time.Duration) error
}

// held is a granted lock. Its lifetime began at some time between asked and granted.
type held struct {
	peers          *Peers
	key            string
	lock           Lock
	asked, granted time.Duration
	end            context.CancelFunc // ends the context that it was taken with
}

// take locks key. It stops a locker that waits when ctx ends, or after
// patience unless that is zero.
func (p *Peers) take(ctx context.Context, key string, patience time.Duration) (*held, error) {
	// Some back ends tie a lock to the context that it was taken with, so that
	// one must outlive ctx.
	lasting, end := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, end)()
	if patience > 0 {
		defer p.Clock.AfterFunc(patience, end).Stop()
	}
	h := &held{peers: p, key: key, asked: p.elapsed(), end: end}
	err := guard.Call(lasting, func(ctx context.Context) (err error) {
		h.lock, err = p.Locker(ctx, key)
		return err
	})
	if err != nil {
		end()
		return nil, err
	}
	h.granted = p.elapsed()
	return h, nil
}

// roundTrip returns how long the locker took to grant the lock.
func (h *held) roundTrip() time.Duration { return h.granted - h.asked }

// takeUnused locks a key that nobody has, so a refusal is the locker's fault.
func (p *Peers) takeUnused(ctx context.Context) (*held, error) {
	h, err := p.take(ctx, "punctual-trial@"+rand.Text(), answerWithin)
	if err != nil {
		return nil, fmt.Errorf("%w: it refused a key that nobody holds; check its address, credentials and tables: %w", ErrLocker, err)
	}
	return h, nil
}

// explain finds out why the locker refused a key, by asking for one that nobody has. If
// that is refused too, it returns the outage. Otherwise it returns refusal as it came.
func (p *Peers) explain(ctx context.Context, refusal error) error {
	if ctx.Err() != nil || !p.throttle(&p.nextCheck, checkEvery) {
		return refusal
	}
	h, outage := p.takeUnused(ctx)
	if outage == nil {
		h.unlock()
		return refusal
	}
	if ctx.Err() != nil {
		return refusal
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.nextCheck = 0 // during an outage, every refusal is checked
	return outage
}
