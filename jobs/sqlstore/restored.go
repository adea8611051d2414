package sqlstore

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// A database knows that it is a copy by two records. "home" names the place where it
// was last used: see dialect.home. If that is not where it is now, it has been restored,
// and "restored" gets the time. They are records, and not a table of their own, so that
// a copy of any version can be marked.
const (
	storeRecords   = "store"
	homeRecord     = "home"
	restoredRecord = "restored"

	// markAsCopy gives a database a home that is nowhere.
	markAsCopy = insertRecords + "('" + storeRecords + "', '" + homeRecord + "', NULL, '', 1)" + replaceRecords
)

// A whereabouts is the two records, and the place where the database is now.
type whereabouts struct {
	here, home string
	hasHome    bool // false until a release that keeps the record has opened it
	restore    storage.Restore
}

func (t *session) whereabouts() (w whereabouts) {
	var home, restored []byte
	const value = "(SELECT value FROM punctual_records WHERE namespace = $1 AND name = "
	query := "SELECT " + t.store.dialect.home + ", " + value + "$2), " + value + "$2) IS NOT NULL, " + value + "$3)"
	t.scan(query, []any{storeRecords, homeRecord, restoredRecord}, []any{&w.here, &home, &w.hasHome, &restored}, func() {})
	if w.home = string(home); restored != nil {
		t.err = cmp.Or(t.err, json.Unmarshal(restored, &w.restore))
	}
	return w
}

// updated returns the records as they should be at now.
func (w whereabouts) updated(now time.Time, byNode bool) whereabouts {
	if w.hasHome && w.home != w.here {
		w.restore = storage.Restore{Opened: now}
	}
	w.home, w.hasHome = w.here, true
	awaitsNode := !w.restore.Opened.IsZero() && w.restore.Resumed.IsZero()
	clockWentBack := w.restore.Resumed.After(now.Add(time.Minute)) // else nothing would run until it has caught up
	if byNode && (awaitsNode || clockWentBack) {
		w.restore = storage.Restore{Opened: when.Earliest(w.restore.Opened, now), Resumed: now}
	}
	return w
}

// updateWhereabouts stores that the database is used here, notes a restore if it was last used
// elsewhere, and returns the latest restore. byNode says that the caller is a node. It
// writes only if a record changes.
func (t *session) updateWhereabouts(now time.Time, byNode bool) storage.Restore {
	if w := t.whereabouts(); w == w.updated(now, byNode) {
		return w.restore
	}
	t.lockByName("punctual_restore")
	w := t.whereabouts().updated(now, byNode) // another transaction may have been first
	restored, _ := json.Marshal(w.restore)    // times from a clock cannot fail
	t.SetRecords([]*storage.Record{
		{Namespace: storeRecords, Key: homeRecord, Value: []byte(w.home)},
		{Namespace: storeRecords, Key: restoredRecord, Value: restored},
	})
	return w.restore
}

func (t *session) LastRestore(now time.Time) storage.Restore { return t.updateWhereabouts(now, true) }

func (t *session) MarkAsCopy() {
	t.lockByName("punctual_restore")
	t.exec(markAsCopy)
}

// noteOpening comes before anything can be added to a copy, so that new work can be
// told from the work that was in it. A database that is at home is only read.
func (s *Store) noteOpening(ctx context.Context) error {
	var w whereabouts
	err := s.read(ctx, func(t *session) error {
		w = t.whereabouts()
		return nil
	})
	if err != nil || w.home == w.here {
		return err
	}
	return s.transact(ctx, s.writer, func(t *session) error {
		t.updateWhereabouts(t.Now(), false)
		return nil
	})
}
