package sqlstore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

func (t *session) OpenRuns(q storage.OpenFilter) []*storage.Run {
	f := t.filter().andIf(q.JobID != 0, "job_id = %s", q.JobID).
		andIf(q.State != "", "state = %s", q.State).
		andIf(q.JobID != 0 && q.State != "", "resting = %s", flag(q.Resting)).
		andIf(q.App != "", "app = %s", q.App).
		andIf(q.Children, "flow_id <> 0").
		andIf(q.Canceling, "canceling = 1").
		andIf(!q.AttemptBefore.IsZero(), "attempt_at < %s", q.AttemptBefore).
		andIf(!q.DueFrom.IsZero(), "due_at >= %s", q.DueFrom).
		andIf(q.AfterID != 0, "id > %s", q.AfterID)
	if q.IDs != nil {
		f.in("id", q.IDs)
	}
	if q.Keys != nil {
		return openRunTable.find(t, f.and(hasKey).in("request_key", q.Keys).using("punctual_open_runs_key"), "")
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
	return openRunTable.find(t, f, order+f.limit(q.Limit))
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

const latestFirst = " ORDER BY planned_at DESC, id DESC"

// appsPerQuery keeps a union below SQLite's limit of 500 parts.
const appsPerQuery = 50

// FindRuns merges one index range per state and app, so that its cost does not
// depend on how rare the matches are.
func (t *session) FindRuns(q storage.RunFilter) []storage.RunKey {
	if q.Job != "" || q.Apps == nil {
		return t.findRuns(q)
	}
	var keys []storage.RunKey
	for q.Apps = range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(q.Apps))), appsPerQuery) {
		keys = append(keys, t.findRuns(q)...)
	}
	slices.SortFunc(keys, func(a, b storage.RunKey) int {
		return cmp.Or(b.Planned.Compare(a.Planned), cmp.Compare(b.ID, a.ID))
	})
	return keys[:min(len(keys), q.Limit)]
}

func (t *session) findRuns(q storage.RunFilter) (keys []storage.RunKey) {
	f := t.filter().andIf(!q.From.IsZero(), "planned_at >= %s", q.From).andIf(!q.To.IsZero(), "planned_at < %s", q.To)
	if q.After != nil {
		f.and("(planned_at, id) < (%s, %s)", q.After.Planned, q.After.ID)
	}
	inTime, limit := slices.Clip(f.conditions), f.limit(q.Limit)
	var parts []string
	addPart := func(table string) {
		parts = append(parts, fmt.Sprintf("SELECT * FROM (SELECT planned_at, id FROM %s%s%s%s) AS part%d",
			table, f.where(), latestFirst, limit, len(parts)))
		f.conditions = inTime
	}
	f.conditions = inTime
	if len(q.OpenStates) > 0 {
		f.in("state", q.OpenStates).and(notSystem("job")).apps("app", q.Apps).
			andIf(q.Job != "", "job_id = (SELECT id FROM punctual_jobs WHERE name = %s)", q.Job)
		addPart(openRunTable.name)
	}
	for _, state := range q.EndedStates {
		if q.Job != "" || q.Apps == nil {
			// The || keeps the planner from the app's index.
			f.and("state = %s", state).andIf(q.Job != "", "job = %s", q.Job).apps("app || ''", q.Apps)
			addPart(endedRunTable.name)
			continue
		}
		for _, app := range q.Apps {
			f.and("state = %s AND app = %s", state, app).andIf(app != "", "app <> ''")
			addPart(endedRunTable.name)
		}
	}
	var key storage.RunKey
	t.scan(strings.Join(parts, " UNION ALL ")+latestFirst+limit, f.args,
		[]any{timeField{&key.Planned}, intField[int64]{&key.ID}}, func() { keys = append(keys, key) })
	return keys
}

func (t *session) Attempts(runID int64) []*storage.Attempt {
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
