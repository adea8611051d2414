package jobs

import (
	"context"
	"time"
)

// Ping reports whether the store can be written, without which no job runs.
func (s *Scheduler) Ping(ctx context.Context) error { return s.book().Store.CheckWritable(ctx) }

// StoreHealth is what keeps a store from working well, if anything does.
type StoreHealth struct {
	Writable bool
	// Blocker names a long transaction in PostgreSQL that has locked the
	// scheduler's rows, or keeps their old versions from being removed.
	Blocker    string
	BlockedFor time.Duration // zero if the database does not tell this user
}

// StoreHealth fails if the store cannot even be read.
func (s *Scheduler) StoreHealth(ctx context.Context) (StoreHealth, error) {
	blocker, err := s.book().Store.Blocker(ctx)
	if err != nil {
		return StoreHealth{}, err
	}
	return StoreHealth{Writable: s.Ping(ctx) == nil, Blocker: blocker.Name, BlockedFor: blocker.Age}, nil
}
