package sqlstore

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	rowsPerVacuum = 20_000
	// After a vacuum, the next waits vacuumRest times as long as that one took.
	vacuumRest = 20
)

// A vacuum clears PostgreSQL's busy tables of old row versions. Every claim
// must step over those, and autovacuum comes only once a minute.
type vacuum struct {
	mu     sync.Mutex
	rows   int                // written since the last one began
	stop   context.CancelFunc // set during a vacuum and the rest after it
	closed bool
	done   sync.WaitGroup
}

// noteDeadRows counts rows that a transaction has replaced or deleted. While a long
// transaction is in the way, a vacuum could not remove them.
func (s *Store) noteDeadRows(rows int) {
	if s.dialect == postgres && !s.bookmarks.needed.Load() {
		s.vacuum.count(s, rows)
	}
}

func (v *vacuum) count(s *Store, rows int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.rows += rows; v.rows < rowsPerVacuum || v.stop != nil || v.closed {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	v.rows, v.stop = 0, stop
	v.done.Go(func() {
		defer stop()
		began := time.Now()
		// If it fails, autovacuum will do it.
		_, _ = s.reader.ExecContext(ctx, fmt.Sprintf("VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON) %spunctual_schedules, %[1]spunctual_open_runs, %[1]spunctual_inbox, %[1]spunctual_tenants", s.schema))
		select {
		case <-ctx.Done():
		case <-time.After(vacuumRest * time.Since(began)):
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		v.stop = nil
	})
}

func (v *vacuum) close() {
	v.mu.Lock()
	if v.closed = true; v.stop != nil {
		v.stop()
	}
	v.mu.Unlock()
	v.done.Wait()
}
