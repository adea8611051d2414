package sqlstore

import (
	"fmt"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

const (
	// pruneBatch keeps one pruning transaction short.
	pruneBatch = 2000
	// pruneWindow is how many of the oldest runs are searched for those that are
	// beyond the number to keep.
	pruneWindow = 10 * pruneBatch
)

// flowHasEnded is the condition that no run of a run's flow is open. Until then the run is
// kept, because a join may still need to know how it ended.
const flowHasEnded = `NOT EXISTS (SELECT 1 FROM punctual_open_runs AS member
	WHERE member.flow_id <> 0 AND member.flow_id = coalesce(nullif(punctual_runs.flow_id, 0), punctual_runs.id))`

func (t *session) Prune(e storage.Expiry) (more bool) {
	for _, state := range (storage.RunFilter{States: model.States()}).OnlyStates(false).States {
		expired := t.filter().and("state = %s AND planned_at < %s AND ended_at < %[2]s", string(state), e.RunsBefore)
		more = t.pruneRuns(expired, " ORDER BY planned_at") || more
	}
	if surplus := t.number(t.store.dialect.lastSerial) - e.KeepRuns; surplus > 0 {
		// Runs from format 1 have no serial number in place. Their IDs have no gaps, and so
		// stand in for it.
		beyond := t.filter().and("coalesce(nullif(place, 0), id) <= %s", surplus).
			and("id <= (SELECT max(id) FROM (SELECT id FROM punctual_runs ORDER BY id LIMIT %s) AS oldest)", pruneWindow)
		more = t.pruneRuns(beyond, " ORDER BY id") || more
	}
	for width, earliest := range e.Rollups {
		more = t.deleteSome("punctual_rollups", "width, app, start_at", t.filter().and("width = %s AND start_at < %s", int64(width), earliest)) || more
	}
	more = t.deleteSome("punctual_tenants", "job_id, tenant", t.filter().and("expires_at <= %s", e.Now)) || more
	return t.deleteSome("punctual_records", "namespace, name", t.filter().and("expires_at <= %s", e.Now)) || more
}

// pruneRuns deletes one batch of the ended runs that pass f, with their attempts and log
// ends. It reports whether more may be left.
func (t *session) pruneRuns(f *filter, order string) bool {
	f.and(flowHasEnded)
	ids := t.numbers("SELECT id FROM punctual_runs"+f.where()+order+f.limit(pruneBatch)+f.dialect.skipLocked, f.args...)
	if len(ids) > 0 {
		endedRunTable.delete(t, ids)
		f = t.filter().in("run_id", ids)
		t.exec("DELETE FROM punctual_attempts"+f.where(), f.args...)
		t.exec("DELETE FROM punctual_log_ends"+f.where(), f.args...)
	}
	return len(ids) == pruneBatch
}

// deleteSome deletes one batch of the rows that pass f, and reports whether more may be
// left. key lists the columns of the table's primary key.
func (t *session) deleteSome(table, key string, f *filter) bool {
	query := fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (SELECT %[2]s FROM %[1]s%[3]s%s%s)",
		table, key, f.where(), f.limit(pruneBatch), f.dialect.skipLocked)
	return t.exec(query, f.args...) == pruneBatch
}

// addHistory numbers the runs, which lets Prune count them without reading them.
func (t *session) addHistory(runs []*storage.Run) {
	if len(runs) == 0 {
		return
	}
	last := t.draw("punctual_places", len(runs), 1)
	for i, run := range runs {
		run.Serial = last - int64(len(runs)-1-i)
	}
	endedRunTable.insert(t, runs)
}
