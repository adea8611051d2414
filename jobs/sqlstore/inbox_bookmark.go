package sqlstore

import (
	"sync"
	"time"
)

// commitMargin is how long a transaction may take from drawing its inbox ID to being seen.
const commitMargin = time.Second

// An inboxBookmark says where to start a search of the inbox, while a long transaction
// keeps PostgreSQL from removing old rows. Every row that was ever taken is then still
// in the index, ahead of the live ones.
//
// IDs are drawn at the commit, so a row appears at most a moment after a later one. A
// commit can stall, though, so now and then a search starts from the beginning.
type inboxBookmark struct {
	mu        sync.Mutex
	start     int64     // no live row has a lower ID
	lastDrawn int64     // the highest ID that had been drawn at movedAt
	movedAt   time.Time // when start was last worked out
	trusted   time.Time // until when it may be worked out from itself
}

// inboxStart returns the lowest ID that a row of the inbox can have.
func (t *session) inboxStart() int64 {
	if !t.store.bookmarks.needed.Load() {
		return 0
	}
	b := &t.store.inboxBookmark
	b.mu.Lock()
	defer b.mu.Unlock()
	// A transaction no longer sees the rows that it has taken, and it may yet roll back.
	if now := time.Now(); now.Sub(b.movedAt) >= commitMargin && !t.tookInbox {
		b.move(t, now)
	}
	return b.start
}

func (b *inboxBookmark) move(t *session, now time.Time) {
	from, isFullSearch := b.start, now.After(b.trusted)
	if isFullSearch {
		from = 0
	}
	var firstLive, lastDrawn int64
	t.scan("SELECT coalesce((SELECT id FROM punctual_inbox WHERE id >= $1 ORDER BY id LIMIT 1), last_value), last_value FROM punctual_inbox_id_seq",
		[]any{from}, []any{&firstLive, &lastDrawn}, func() {})
	if t.err != nil {
		return
	}
	b.start, b.lastDrawn, b.movedAt = min(firstLive, b.lastDrawn), lastDrawn, now
	if isFullSearch {
		b.trusted = now.Add(restAfterFullSearch(time.Since(now)))
	}
}
