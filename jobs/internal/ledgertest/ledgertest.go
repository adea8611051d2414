// Package ledgertest lets a test work on a bare ledger: a temporary SQLite store and a
// fake clock, with no node and nothing that finishes what a ledger leaves pending.
package ledgertest

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// Start is the time on a new store's clock.
var Start = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)

// A Store is a database with some jobs.
type Store struct {
	Clock *fakeclock.Clock

	t      *testing.T
	shared *ledger.Shared
	names  []string
}

// New stores the jobs, which need no handler.
func New(t *testing.T, specs ...model.Job) *Store {
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "jobs.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	s := &Store{Clock: fakeclock.New(Start), t: t}
	s.shared = ledger.NewShared(ledger.Config{Store: storage.Of(store), Clock: s.Clock})
	for i := range specs {
		specs[i].Handler = "none"
		s.names = append(s.names, specs[i].Name)
	}
	require.NoError(t, jobs.NewScheduler(store, jobs.WithClock(s.Clock)).Put(t.Context(), specs...))
	return s
}

// Update runs change in a transaction that has locked all jobs, and saves the ledger.
// j is the first job that was given to [New].
func (s *Store) Update(change func(l *ledger.Ledger, j *ledger.Job)) {
	require.NoError(s.t, s.shared.Store.Write(s.t.Context(), func(tx storage.Tx) error {
		l := s.shared.Open(tx)
		l.Jobs.Lock(nil, s.names...)
		l.ReadClock()
		change(l, l.Jobs.Named(s.names[0]))
		l.Save()
		return nil
	}))
}

// StartRequest returns a new run of a request, in its first attempt.
func StartRequest(l *ledger.Ledger, j *ledger.Job, tenant, key string) *ledger.Run {
	r := l.Runs.New(j, model.ByRequest, l.Now)
	r.IsRequest, r.Tenant, r.Key = true, tenant, key
	l.Start(r, "node")
	return r
}
