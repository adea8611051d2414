package sqlstore

import (
	"cmp"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

func (t *session) OpenRuns(q storage.OpenFilter) []*storage.Run {
	f := t.filter().andIf(q.JobID != 0, "job_id = %s", q.JobID).
		andIf(q.State != "", "state = %s", string(q.State)).
		andIf(q.JobID != 0 && q.State != "", "resting = 0").
		andIf(q.LaterID != 0, "attempt_id = %s", q.LaterID).
		andIf(q.App != "", "app = %s", q.App).
		andIf(q.Children, "flow_id <> 0").
		andIf(q.Canceling, "canceling = 1").
		andIf(!q.AttemptBefore.IsZero(), "attempt_at < %s", q.AttemptBefore).
		andIf(!q.DueFrom.IsZero(), "due_at >= %s", q.DueFrom).
		andIf(!q.WaitingSince.IsZero(), "state <> 'running' AND coalesce(attempt_at, started_at, ready_at) > %s", q.WaitingSince).
		andIf(q.AfterID != 0, "id > %s", q.AfterID)
	if q.IDs != nil {
		f.in("id", q.IDs)
	}
	if q.UnservedIn != nil {
		f.and("unserved = 1").in("app", q.UnservedIn)
		return openRunTable.find(t, f, f.limit(q.Limit))
	}
	if q.Owner != nil {
		f.and("owner = %s", *q.Owner)
	}
	order := " ORDER BY id"
	if q.JobID != 0 {
		order = " ORDER BY state, resting, due_at, id"
	}
	suffix := order + f.limit(q.Limit)
	if !q.Lock {
		return openRunTable.find(t, f, suffix)
	}
	runs := openRunTable.find(t, f, suffix+t.store.dialect.forUpdate)
	t.markCommitted(runs)
	return runs
}

func (t *session) JobsOfOpenRuns(runIDs []int64) []int64 {
	if len(runIDs) == 0 {
		return nil
	}
	f := t.filter().in("id", runIDs)
	return t.numbers("SELECT job_id FROM punctual_open_runs"+f.where(), f.args...)
}

// Runs looks among the open first, so that it cannot miss one that is just ending.
func (t *session) Runs(ids []int64) []*storage.Run {
	runs := openRunTable.get(t, ids, "")
	open := make(map[int64]bool, len(runs))
	for _, run := range runs {
		open[run.ID] = true
	}
	rest := slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return open[id] })
	return append(runs, endedRunTable.get(t, rest, "")...)
}

func (t *session) Attempts(runID int64) []*model.Attempt {
	return attemptTable.find(t, t.filter().and("run_id = %s AND state <> ''", runID), " ORDER BY id")
}

func (t *session) RunsOfAttempts(ids []int64) map[int64]int64 {
	runs := map[int64]int64{}
	for _, attempt := range attemptTable.get(t, ids, "") {
		runs[attempt.ID] = attempt.RunID
	}
	return runs
}

func (t *session) Rollups(width time.Duration, apps []string, from, to time.Time) []*storage.Rollup {
	return rollupTable.find(t, t.filter().in("app", apps).
		and("width = %s AND start_at >= %s AND start_at < %s", int64(width), from, to), "")
}

// addRollups writes in one order, so that two transactions cannot deadlock.
func (t *session) addRollups(rollups []*storage.Rollup) {
	if t.store.bookmarks.needed.Load() {
		// A row's old versions now pile up, so each second gets rows of its own,
		// nanoseconds into the same minute or hour. Readers add them up.
		second := time.Duration(time.Now().Unix() % 3600)
		for _, rollup := range rollups {
			rollup.Start = rollup.Start.Add(second)
		}
	}
	slices.SortFunc(rollups, func(a, b *storage.Rollup) int {
		return cmp.Or(cmp.Compare(a.Width, b.Width), cmp.Compare(a.App, b.App), a.Start.Compare(b.Start))
	})
	rollupTable.write(t, rollupTable.inserts.and(` ON CONFLICT (width, app, start_at) DO UPDATE SET
		succeeded = punctual_rollups.succeeded + excluded.succeeded,
		failed = punctual_rollups.failed + excluded.failed,
		canceled = punctual_rollups.canceled + excluded.canceled,
		skipped = punctual_rollups.skipped + excluded.skipped,
		missed = punctual_rollups.missed + excluded.missed,
		started = punctual_rollups.started + excluded.started,
		lateness_sum = punctual_rollups.lateness_sum + excluded.lateness_sum,
		lateness_max = `+t.store.dialect.greatest+`(punctual_rollups.lateness_max, excluded.lateness_max)`), rollups)
}
