package sqlstore

import (
	"context"
	"time"
)

const (
	// courtesyPause is long enough for a writer in another process to try once more.
	courtesyPause = 3 * time.Millisecond
	longestStreak = 100 * time.Millisecond
)

// A turnstile lets this process's SQLite writers in by order of arrival, and now
// and then leaves the file free. SQLite has no queue, so without that a busy
// process would keep another from renewing its lease.
type turnstile struct {
	taken        chan struct{}
	streak, left time.Time
}

func newTurnstile() *turnstile { return &turnstile{taken: make(chan struct{}, 1)} }

func (t *turnstile) enter(ctx context.Context) error {
	select {
	case t.taken <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if free := time.Since(t.left); free >= courtesyPause || time.Since(t.streak) > longestStreak {
		time.Sleep(courtesyPause - free)
		t.streak = time.Now()
	}
	return nil
}

func (t *turnstile) leave() {
	t.left = time.Now()
	<-t.taken
}
