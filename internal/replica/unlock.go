package replica

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/deadline"
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/internal/guard"
)

const (
	// The pause before a failed Unlock is tried again doubles from the first of these to the second.
	firstUnlockPause = 250 * time.Millisecond
	lastUnlockPause  = 4 * time.Second
	// closeWithin is the longest that Close waits for locks. The last claim is unlocked by then.
	closeWithin = longestLifetime + 2*MaxClockSkew
	// closePoll is how often Close looks whether it must wait on.
	closePoll = 20 * time.Millisecond
)

// unlock gives the lock back. If that fails, it goes on trying in the background,
// because with some lockers nothing else would ever free the key.
func (h *held) unlock() {
	if h.call(h.lock.Unlock) == nil {
		h.end()
	} else {
		h.unlockAfter(0)
	}
}

// unlockAfter is unlock after d. Until it has succeeded, the lock counts as owed.
func (h *held) unlockAfter(d time.Duration) {
	h.peers.owed.Add(+1)
	h.peers.Clock.AfterFunc(d, func() { h.keepUnlocking(firstUnlockPause) })
}

// keepUnlocking tries to free the key, and again after pause if it must. The error
// handler hears of the first failure.
func (h *held) keepUnlocking(pause time.Duration) {
	p := h.peers
	h, err := h.tryToFree()
	if err == nil {
		h.end()
		p.owed.Add(-1)
		return
	}
	p.Clock.AfterFunc(pause, func() { h.keepUnlocking(min(2*pause, lastUnlockPause)) })
	if pause == firstUnlockPause {
		task, _, _ := strings.Cut(h.key, "@")
		err = fmt.Errorf("%w: Unlock of %q failed, and will be tried until the key is free: %w", ErrLocker, h.key, err)
		event.Report(p.OnError, p.Logger, errorhandling.Failure{Task: task, Planned: p.Clock.Now(), Attempt: 1, Err: err})
	}
}

// tryToFree returns a nil error once the key is no longer this replica's. It also returns
// the latest lock that this replica has had on the key.
func (h *held) tryToFree() (*held, error) {
	p := h.peers
	found := p.latestTrial().read()
	if p.elapsed()-h.granted > found.expiresBy {
		return h, nil
	}
	err := h.call(h.lock.Unlock)
	if err == nil {
		return h, nil
	}
	// Unlock fails for a lock that has expired, too. If so, the key can be locked again.
	again, refusal := p.take(context.Background(), h.key, found.patience(0))
	if refusal != nil {
		return h, err
	}
	h.end()
	return again, again.call(again.lock.Unlock)
}

// linger leaves it to the back end to unlock after d, and reports whether the back end can.
func (h *held) linger(d time.Duration) bool {
	lock, can := h.lock.(lingering)
	if !can {
		return false
	}
	defer h.end()
	if err := h.call(func(ctx context.Context) error { return lock.UnlockAfter(ctx, d) }); err != nil {
		guard.Warn(h.peers.Logger, "unlock failed, so the lock is left to expire", slog.String("key", h.key), slog.Any("error", err))
	}
	return true
}

// call calls a method of the lock, and gives it answerWithin to return.
func (h *held) call(method func(context.Context) error) error {
	ctx, cancel := deadline.After(context.Background(), h.peers.Clock, answerWithin)
	defer cancel()
	return guard.Call(ctx, method)
}

// awaitUnlocks keeps the process from exiting while it has locks that would then stay
// for ever. A claim cannot be unlocked early, as a slower replica may still ask for it.
// It returns false if it gave up.
func (p *Peers) awaitUnlocks(ctx context.Context, trial *trial) bool {
	if _, fake := p.Clock.(interface{ Advance(time.Duration) }); fake {
		return true // its time does not pass while the caller waits
	}
	giveUp := p.elapsed() + closeWithin
	for p.owed.Load() > 0 && trial.read().locksMayStay() {
		if p.wait(ctx, closePoll, nil) != nil || p.elapsed() > giveUp {
			return false
		}
	}
	return true
}
