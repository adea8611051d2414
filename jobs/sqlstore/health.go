package sqlstore

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// probeRecord is what CheckWritable writes. No user's namespace starts with a tab.
var probeRecord = storage.Record{Namespace: "\thealth", Key: "probe"}

// CheckWritable serves package jobs. Callers take turns and share a result, so
// that a flood of health checks cannot crowd out the scheduler's writes.
func (s *Store) CheckWritable(ctx context.Context) error {
	asked := time.Now()
	var lastPassed time.Time // when the latest check that passed began
	select {
	case lastPassed = <-s.probes:
	case <-ctx.Done():
		return s.describe(ctx.Err())
	}
	defer func() { s.probes <- lastPassed }()
	if lastPassed.After(asked) {
		return nil
	}
	began := time.Now()
	err := s.transact(ctx, s.writer, func(t *session) error {
		t.PutRecord(&probeRecord, nil, began)
		return nil
	})
	if err == nil {
		lastPassed = began
	}
	return err
}

// Blocker serves package jobs. PostgreSQL hides when another user's transaction
// began, but not that it is in the way.
func (s *Store) Blocker(ctx context.Context) (blocker storage.Blocker, err error) {
	if s.dialect != postgres {
		return blocker, nil
	}
	const query = `SELECT name, greatest(age(xid), age(xmin))::bigint AS behind, coalesce(extract(epoch FROM now() - began) * 1e9, 0)::bigint FROM (
		SELECT format('session %s (user %s, application "%s")', pid, usename, application_name), backend_xid, backend_xmin, xact_start
		FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND usename IS NOT NULL AND coalesce(query, '') NOT ILIKE 'vacuum%'
			AND (backend_xid IS NOT NULL OR backend_xmin IS NOT NULL AND (datname IS NULL OR datname = current_database()))
		UNION ALL SELECT format('prepared transaction "%s" (user %s)', gid, owner), transaction, NULL, prepared FROM pg_prepared_xacts
		UNION ALL SELECT format('replication slot "%s"', slot_name), NULL, xmin, NULL FROM pg_replication_slots WHERE xmin IS NOT NULL
	) AS holder(name, xid, xmin, began) ORDER BY behind DESC, began LIMIT 1`
	err = s.read(ctx, func(t *session) error {
		blocker = storage.Blocker{}
		t.scan(query, nil, []any{&blocker.Name, &blocker.Commits, intField[time.Duration]{&blocker.Age}}, func() {})
		return nil
	})
	return blocker, err
}
