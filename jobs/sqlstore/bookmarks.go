package sqlstore

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

const (
	// bookmarkMargin is how long another process may take to commit what is due at once.
	bookmarkMargin = 200 * time.Millisecond
	// ownCommit is how long this process's own writes hold a bookmark back.
	ownCommit = time.Second
	// After a search from the start, the next comes fullSearchRest times as long
	// later, within these bounds.
	fullSearchRest = 50
	shortestRest   = time.Second
	longestRest    = 30 * time.Second
)

func restAfterFullSearch(took time.Duration) time.Duration {
	return min(max(fullSearchRest*took, shortestRest), longestRest)
}

// bookmarks say where in the index to start the search for each queue's first wake. They are
// used only while a long transaction keeps PostgreSQL from removing old rows. The index then
// has an entry for every past wake, and a search from the beginning would step over them
// all.
//
// Another process may store a wake that is earlier than a bookmark, so now and then a search
// does start from the beginning.
type bookmarks struct {
	needed atomic.Bool // Blocker sets it

	mu        sync.Mutex
	queues    map[string]*bookmark
	lastClaim time.Time // on the scheduler's clock, as wakes are
}

type bookmark struct {
	at        time.Time
	trusted   time.Time // until when, in real time
	saved     time.Time // the earliest wake that this process has lately written
	savedTill time.Time // in real time
}

// start is zero for a search from the beginning.
func (b *bookmarks) start(queues []string) (from time.Time) {
	if !b.needed.Load() {
		return from
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	for _, queue := range queues {
		mark := b.queues[queue]
		if mark == nil || mark.at.IsZero() || now.After(mark.trusted) {
			return time.Time{}
		}
		from = when.Earliest(from, mark.at)
	}
	return from
}

// found moves the bookmarks up to the first wakes that a search has found.
func (b *bookmarks) found(wakes []storage.Wake, from time.Time, took time.Duration) {
	if !b.needed.Load() {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	for _, wake := range wakes {
		mark := b.markLocked(wake.Queue)
		mark.at = wake.At
		if !b.lastClaim.IsZero() {
			mark.at = when.Earliest(wake.At, b.lastClaim.Add(-bookmarkMargin))
		}
		if now.Before(mark.savedTill) {
			mark.at = when.Earliest(mark.at, mark.saved)
		}
		if from.IsZero() && !b.lastClaim.IsZero() {
			mark.trusted = now.Add(restAfterFullSearch(took))
		}
	}
}

func (b *bookmarks) claimedAt(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastClaim = now
}

// saving moves bookmarks back for the wakes that are about to be committed.
func (b *bookmarks) saving(schedules []*storage.Schedule) {
	if !b.needed.Load() {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	for _, s := range schedules {
		mark := b.queues[s.Queue]
		if mark == nil || !when.HasCome(s.WakeAt, b.lastClaim) {
			continue
		}
		mark.at = when.Earliest(mark.at, s.WakeAt)
		if now.After(mark.savedTill) || s.WakeAt.Before(mark.saved) {
			mark.saved, mark.savedTill = s.WakeAt, now.Add(ownCommit)
		}
	}
}

func (b *bookmarks) markLocked(queue string) *bookmark {
	if b.queues == nil {
		b.queues = map[string]*bookmark{}
	}
	if b.queues[queue] == nil {
		b.queues[queue] = &bookmark{}
	}
	return b.queues[queue]
}
