package sqlstore

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// probeRecord is what CheckWritable writes. No user's namespace starts with a tab.
var probeRecord = storage.Record{Namespace: "\thealth", Key: "probe"}

// CheckWritable has callers take turns and share a result, so
// that a flood of health checks cannot crowd out the scheduler's writes.
func (s database) CheckWritable(ctx context.Context) error {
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

// blockerQuery finds what has been open for seconds, and either has locked the
// store's tables or has seen hundreds of commits go by. PostgreSQL hides when
// another user's transaction began, so commits then stand in for time. A caller
// that adds requests locks only the inbox, which holds up nothing.
const blockerQuery = `
	WITH holder(name, behind, began, locks) AS (
		SELECT format('session %s (user %s, application %s)', pid, usename, quote_literal(application_name)),
			greatest(age(backend_xid), age(backend_xmin)), xact_start,
			pid IN (SELECT pid FROM pg_locks JOIN pg_class ON pg_class.oid = relation
				WHERE granted AND database = datid AND mode NOT IN ('AccessShareLock', 'ShareUpdateExclusiveLock')
					AND relname IN ('punctual_jobs', 'punctual_schedules', 'punctual_open_runs', 'punctual_runs',
						'punctual_requests', 'punctual_tenants', 'punctual_attempts', 'punctual_rollups', 'punctual_nodes')
					AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()))
		FROM pg_stat_activity
		WHERE usename IS NOT NULL AND coalesce(query, '') NOT ILIKE 'vacuum%' AND cardinality(pg_blocking_pids(pid)) = 0
			AND (backend_xid IS NOT NULL OR datname IS NULL OR datname = current_database())
		UNION ALL SELECT format('prepared transaction %L (user %s)', gid, owner), age(transaction), prepared, false FROM pg_prepared_xacts
		UNION ALL SELECT format('replication slot %L', slot_name), age(xmin), NULL, false FROM pg_replication_slots
	)
	SELECT name, coalesce(extract(epoch FROM now() - began) * 1e9, 0)::bigint, locks FROM holder
	WHERE (locks OR behind >= 200) AND coalesce(began < now() - interval '4 seconds', behind >= CASE WHEN locks THEN 20 ELSE 1000 END)
	ORDER BY locks DESC, behind DESC NULLS LAST LIMIT 1`

func (s database) Blocker(ctx context.Context) (blocker storage.Blocker, err error) {
	if s.dialect != postgres {
		return blocker, nil
	}
	err = s.read(ctx, func(t *session) error {
		t.scan(blockerQuery, nil, []any{&blocker.Name, intField[time.Duration]{&blocker.Age}, &blocker.Locks}, func() {})
		return nil
	})
	if err == nil {
		s.bookmarks.needed.Store(blocker.Name != "")
	}
	return blocker, err
}
