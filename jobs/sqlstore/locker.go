package sqlstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/go-co-op/gocron/v2"
)

// ErrLocked is why Lock fails when someone else has the lock.
var ErrLocked = errors.New("locked by another holder")

const (
	lockLease    = 15 * time.Second
	lockRenewal  = 3 * time.Second
	maxLockBytes = 2000
)

// Locker hands out named locks that hold across processes. It is a
// [gocron.Locker]. A lock is renewed until it is unlocked, and expires 15
// seconds after its process dies, by the database's clock.
type Locker struct {
	store   *Store
	minHold time.Duration
}

// Locker returns a locker for facade.WithLocker. For gocron, see [Locker.HoldAtLeast].
func (s *Store) Locker() *Locker { return &Locker{store: s} }

// HoldAtLeast returns a locker whose locks stay taken for d, however soon they
// are unlocked. gocron unlocks as soon as a run ends, and so lets a replica with
// a slower clock run the same occurrence: give it a d above the clock skew and
// below the jobs' shortest period. The facade needs none.
func (l *Locker) HoldAtLeast(d time.Duration) *Locker { return &Locker{l.store, d} }

// Lock takes the lock at once or fails with [ErrLocked]. The lock also has a
// method Lost() <-chan struct{}, whose channel closes if it could not be renewed.
func (l *Locker) Lock(ctx context.Context, key string) (gocron.Lock, error) {
	if len(key) > maxLockBytes || !utf8.ValidString(key) || strings.ContainsRune(key, 0) {
		return nil, fmt.Errorf("sqlstore: lock key %.40q is not text of at most %d bytes", key, maxLockBytes)
	}
	held := &lock{store: l.store, key: key, token: rand.Text(), renewed: time.Now(), lost: make(chan struct{})}
	err := l.store.transact(ctx, l.store.writer, func(t *session) error {
		now := t.Now()
		held.until = now.Add(l.minHold)
		taken := t.exec(`INSERT INTO punctual_locks (name, token, expires_at) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET token = excluded.token, expires_at = excluded.expires_at
			WHERE punctual_locks.expires_at <= $4`, key, held.token, nanos(now.Add(lockLease)), nanos(now))
		if taken == 0 {
			return fmt.Errorf("sqlstore: %q is %w", key, ErrLocked)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	l.store.locks.add(held)
	return held, nil
}

type lock struct {
	store      *Store
	key, token string
	until      time.Time // the earliest release, on the database's clock
	renewed    time.Time // on this machine's clock; only the keeper changes it
	lost       chan struct{}
}

func (l *lock) Lost() <-chan struct{} { return l.lost }

// Unlock goes ahead though ctx has ended, as gocron's has at shutdown.
func (l *lock) Unlock(ctx context.Context) error { return l.UnlockAfter(ctx, 0) }

// UnlockAfter leaves the lock to expire after d, whatever becomes of this process.
func (l *lock) UnlockAfter(ctx context.Context, d time.Duration) error {
	l.store.locks.remove(l)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockLease)
	defer cancel()
	return l.store.transact(ctx, l.store.writer, func(t *session) error {
		now := t.Now()
		if until := now.Add(max(d, l.until.Sub(now))); until.After(now) {
			// Without its token, a renewal that is under way cannot extend it.
			t.exec("UPDATE punctual_locks SET token = '', expires_at = $1 WHERE name = $2 AND token = $3", nanos(until), l.key, l.token)
		} else {
			t.exec("DELETE FROM punctual_locks WHERE name = $1 AND token = $2", l.key, l.token)
		}
		return nil
	})
}

// A lockKeeper renews all of a store's locks in one statement.
type lockKeeper struct {
	mu     sync.Mutex
	held   map[string]*lock // by token
	taken  bool             // a lock since the last sweep, which may have left a row
	stop   context.CancelFunc
	closed bool
	done   sync.WaitGroup
}

func (k *lockKeeper) add(l *lock) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed {
		close(l.lost)
		return
	}
	if k.held == nil {
		ctx, stop := context.WithCancel(context.Background())
		k.held, k.stop = map[string]*lock{}, stop
		k.done.Go(func() { k.keep(ctx, l.store) })
	}
	k.held[l.token] = l
	k.taken = true
}

func (k *lockKeeper) remove(l *lock) (wasHeld bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	wasHeld = k.held[l.token] != nil
	delete(k.held, l.token)
	return wasHeld
}

func (k *lockKeeper) close() {
	k.mu.Lock()
	if k.closed = true; k.stop != nil {
		k.stop()
	}
	for _, l := range k.held {
		close(l.lost)
	}
	clear(k.held)
	k.mu.Unlock()
	k.done.Wait()
}

func (k *lockKeeper) keep(ctx context.Context, s *Store) {
	ticker := time.NewTicker(lockRenewal)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			k.renew(ctx, s)
			k.sweep(ctx, s)
		}
	}
}

// sweep deletes expired rows. If it fails, a later one does the work.
func (k *lockKeeper) sweep(ctx context.Context, s *Store) {
	k.mu.Lock()
	more := k.taken
	k.taken = false
	k.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, lockRenewal)
	defer cancel()
	for more {
		err := s.transact(ctx, s.writer, func(t *session) error {
			more = t.deleteSome("punctual_locks", "name", t.filter().and("expires_at < %s", t.Now().Add(-lockLease)))
			return nil
		})
		more = more && err == nil
	}
}

func (k *lockKeeper) renew(ctx context.Context, s *Store) {
	k.mu.Lock()
	locks := slices.Collect(maps.Values(k.held))
	k.mu.Unlock()
	if len(locks) == 0 {
		return
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, lockRenewal)
	defer cancel()
	var renewed map[string]int
	err := s.transact(ctx, s.writer, func(t *session) error {
		now := t.Now()
		f := t.filter().in("name", collect(locks, func(l *lock) string { return l.key })).
			in("token", collect(locks, func(l *lock) string { return l.token }))
		query := "UPDATE punctual_locks SET expires_at = " + f.param(now.Add(lockLease)) + f.where() + " RETURNING token, 1"
		renewed = t.tally(query, f.args...)
		return nil
	})
	for _, l := range locks {
		switch {
		case err == nil && renewed[l.token] > 0:
			l.renewed = began
		case err != nil && time.Since(l.renewed)+lockRenewal < lockLease: // the next try is still in time
		case k.remove(l):
			close(l.lost)
		}
	}
}
