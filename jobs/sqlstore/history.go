package sqlstore

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// appsPerQuery keeps a union below SQLite's limit of 500 parts.
const appsPerQuery = 50

// FindRuns merges one index range per state and app, so that its cost does not
// depend on how rare the matches are.
func (t *session) FindRuns(q storage.RunFilter) (keys []storage.RunKey) {
	order, compare := orderOf(q.Order)
	if q.Order != storage.LatestFirst && t.store.dialect == postgres {
		// A bulk change pages through rows that statistics may not know of yet. To sort
		// them all for each page would take quadratic time.
		t.post("SELECT set_config('enable_sort', 'off', true)")
	}
	for f, sources := range t.runSources(q) {
		limit := f.limit(q.Limit)
		var parts []string
		for i, source := range sources {
			parts = append(parts, fmt.Sprintf("SELECT * FROM (SELECT planned_at, id FROM %s%s%s) AS part%d", source, order, limit, i))
		}
		var key storage.RunKey
		t.scan(strings.Join(parts, " UNION ALL ")+order+limit, f.args,
			[]any{timeField{&key.Planned}, intField[int64]{&key.ID}}, func() { keys = append(keys, key) })
	}
	slices.SortFunc(keys, compare)
	return keys[:min(len(keys), q.Limit)]
}

func (t *session) CountRuns(q storage.RunFilter) (count int) {
	for f, sources := range t.runSources(q) {
		counts := collect(sources, func(source string) string { return "(SELECT count(*) FROM " + source + ")" })
		count += int(t.number("SELECT "+strings.Join(counts, " + "), f.args...))
	}
	return count
}

// orderOf gives an order as SQL and as a function.
func orderOf(order storage.RunOrder) (clause string, compare func(a, b storage.RunKey) int) {
	oldestFirst := func(a, b storage.RunKey) int { return cmp.Or(a.Planned.Compare(b.Planned), cmp.Compare(a.ID, b.ID)) }
	switch order {
	case storage.ByID:
		return " ORDER BY id", func(a, b storage.RunKey) int { return cmp.Compare(a.ID, b.ID) }
	case storage.OldestFirst:
		return " ORDER BY planned_at, id", oldestFirst
	default:
		return " ORDER BY planned_at DESC, id DESC", func(a, b storage.RunKey) int { return oldestFirst(b, a) }
	}
}

// runSources splits the runs that match into ranges, each of which one index has in
// order. A source is a table with a WHERE clause. Those that come together share the
// parameters of one filter, and so fit one statement.
func (t *session) runSources(q storage.RunFilter) iter.Seq2[*filter, []string] {
	q = t.withPlannedBounds(q)
	byApp := q.Job == "" && q.Tenant == "" && q.Apps != nil
	chunks := [][]string{q.Apps}
	if byApp {
		chunks = slices.Collect(slices.Chunk(slices.Compact(slices.Sorted(slices.Values(q.Apps))), appsPerQuery))
	}
	return func(yield func(*filter, []string) bool) {
		for _, q.Apps = range chunks {
			if f, sources := t.sourcesOf(q, byApp); len(sources) > 0 && !yield(f, sources) {
				return
			}
		}
	}
}

func (t *session) sourcesOf(q storage.RunFilter, byApp bool) (f *filter, sources []string) {
	f = t.commonRunFilter(q)
	common := slices.Clip(f.conditions)
	f.conditions = common
	add := func(table string) {
		sources = append(sources, table+f.where())
		f.conditions = common
	}
	if open := q.OnlyStates(true).States; len(open) > 0 && q.EndedFrom.IsZero() && q.EndedTo.IsZero() {
		f.in("state", collect(open, func(s model.State) string { return string(s) })).and(notSystem("job")).apps("app", q.Apps).
			andIf(q.Job != "" && q.Order != storage.ByID, "job_id = (SELECT id FROM punctual_jobs WHERE name = %s)", q.Job).
			andIf(q.Job != "" && q.Order == storage.ByID, "job = %s", q.Job) // which no index has, so each page goes on from the last
		add(openRunTable.name)
	}
	for _, state := range q.OnlyStates(false).States {
		ended := func() *filter {
			return f.and("state = %s", string(state)).andIf(q.NotRerun, "rerun_as = 0").
				andIf(!q.EndedFrom.IsZero(), "ended_at >= %s", q.EndedFrom).andIf(!q.EndedTo.IsZero(), "ended_at < %s", q.EndedTo)
		}
		if !byApp {
			// The || keeps the planner from the app's index.
			ended().andIf(q.Job != "", "job = %s", q.Job).apps("app || ''", q.Apps)
			add(endedRunTable.name)
			continue
		}
		for _, app := range q.Apps {
			ended().and("app = %s", app).andIf(app != "", "app <> ''")
			add(endedRunTable.name)
		}
	}
	return f, sources
}

// commonRunFilter has the conditions that hold for open and ended runs alike.
func (t *session) commonRunFilter(q storage.RunFilter) *filter {
	f := t.filter().andIf(!q.From.IsZero(), "planned_at >= %s", q.From).andIf(!q.To.IsZero(), "planned_at < %s", q.To).
		andIf(q.Tenant != "", "tenant <> '' AND tenant = %s", q.Tenant).
		andIf(q.BeforeID != 0, "id + 0 < %s", q.BeforeID) // the sum keeps the planner from the index of IDs
	switch {
	case q.After == nil:
	case q.Order == storage.ByID:
		f.and("id > %s", q.After.ID)
	case q.Order == storage.OldestFirst:
		f.and("(planned_at, id) > (%s, %s)", q.After.Planned, q.After.ID)
	default:
		f.and("(planned_at, id) < (%s, %s)", q.After.Planned, q.After.ID)
	}
	return f
}

// onTime is how near its planned time a run must end to be left out of the index
// punctual_runs_late. endedLate is that index's condition.
const (
	onTime    = time.Minute
	endedLate = "abs(ended_at - planned_at) > 60000000000"
)

// withPlannedBounds adds the bounds on planned times that follow from those on end times.
// History is indexed by planned time, so without them a search would read all of it.
func (t *session) withPlannedBounds(q storage.RunFilter) storage.RunFilter {
	isLaterPage := q.After != nil && q.Order == storage.OldestFirst // which has a better lower bound already
	if q.EndedFrom.IsZero() && q.EndedTo.IsZero() || isLaterPage {
		return q
	}
	f := t.filter(endedLate).and("ended_at >= %s AND ended_at < %s", q.EndedFrom, cmp.Or(q.EndedTo, when.Max))
	var earliest, latest time.Time
	t.scan("SELECT min(planned_at + 0), max(planned_at + 0) FROM punctual_runs"+t.indexedBy("punctual_runs_late")+f.where(), f.args,
		[]any{timeField{&earliest}, timeField{&latest}}, func() {})
	if !q.EndedFrom.IsZero() {
		q.From = when.Latest(q.From, when.Earliest(earliest, q.EndedFrom.Add(-onTime)))
	}
	if !q.EndedTo.IsZero() {
		q.To = when.Earliest(q.To, when.Latest(latest.Add(1), q.EndedTo.Add(onTime)))
	}
	return q
}

func (t *session) LinkReruns(reruns []*storage.Run) {
	if t.store.dialect == sqlite {
		link := t.poster("UPDATE punctual_runs SET rerun_as = $1 WHERE id = $2")
		for _, r := range reruns {
			link([]any{r.ID, r.RerunOf})
		}
		return
	}
	t.post("UPDATE punctual_runs SET rerun_as = ($1::bigint[])[array_position($2::bigint[], id)] WHERE id = ANY($2::bigint[])",
		collect(reruns, func(r *storage.Run) int64 { return r.ID }), collect(reruns, func(r *storage.Run) int64 { return r.RerunOf }))
}
