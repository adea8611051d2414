package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// RunQuery selects runs. Zero fields select all.
type RunQuery struct {
	Job      string
	Apps     []string // as in [JobQuery]
	Tenant   string
	States   []State
	From, To time.Time // From <= Planned < To

	EndedFrom, EndedTo time.Time // EndedFrom <= Ended < EndedTo, which no open run matches
	NotRerun           bool      // leaves out the runs that have been rerun

	After string // the Next of the page before
	Limit int
}

// filter leaves out the paging.
func (q RunQuery) filter() (storage.RunFilter, *FieldError) {
	asked := each.Map(q.States, check.Keyword)
	for _, state := range asked {
		if !slices.Contains(States(), state) {
			return storage.RunFilter{}, check.Invalid("state", "is %.40q; it must be one of %q", state, States())
		}
	}
	return storage.RunFilter{
		States:    slices.DeleteFunc(States(), func(state State) bool { return len(asked) > 0 && !slices.Contains(asked, state) }),
		Job:       check.Lookup(q.Job),
		Apps:      check.Lookups(q.Apps),
		Tenant:    check.Lookup(q.Tenant),
		From:      q.From,
		To:        q.To,
		EndedFrom: q.EndedFrom,
		EndedTo:   q.EndedTo,
		NotRerun:  q.NotRerun,
	}, nil
}

// filterForChange is filter for calls that change the runs that match. It refuses a job
// or a tenant of only blanks, which would otherwise match them all.
func (q RunQuery) filterForChange() (storage.RunFilter, *FieldError) {
	filter, fault := q.filter()
	return filter, cmp.Or(fault, check.Filter("job", q.Job), check.Filter("tenant", q.Tenant))
}

// RunPage is a page of runs, the latest planned time first.
type RunPage struct {
	Runs []Run  `json:"runs"`
	Next string `json:"next,omitempty"` // empty on the last page
}

const pageMark = "%d_%d" // a run's planned time and ID

// Runs returns a page of runs, open and ended.
func (s *Scheduler) Runs(ctx context.Context, query RunQuery) (RunPage, error) {
	filter, fault := query.filter()
	if fault != nil {
		return RunPage{}, fault
	}
	limit := check.PageSize(query.Limit)
	filter.Limit = limit + 1
	if query.After != "" {
		var planned, id int64
		if _, err := fmt.Sscanf(query.After, pageMark, &planned, &id); err != nil {
			return RunPage{}, check.Invalid("after", "%.50q is not the mark of a page of runs", query.After)
		}
		filter.After = &storage.RunKey{Planned: time.Unix(0, planned), ID: id}
	}
	return read(ctx, s, func(r storage.Reader) (page RunPage, _ error) {
		keys := r.FindRuns(filter)
		if len(keys) > limit {
			keys, page.Next = keys[:limit], fmt.Sprintf(pageMark, keys[limit-1].Planned.UnixNano(), keys[limit-1].ID)
		}
		page.Runs = readRuns(r, keys)
		return page, nil
	})
}

// CountRuns says how many runs a query selects, whatever its After and Limit.
func (s *Scheduler) CountRuns(ctx context.Context, query RunQuery) (int, error) {
	filter, fault := query.filter()
	if fault != nil {
		return 0, fault
	}
	return read(ctx, s, func(r storage.Reader) (int, error) { return r.CountRuns(filter), nil })
}

func readRuns(r storage.Reader, keys []storage.RunKey) []Run {
	ids := each.Map(keys, func(key storage.RunKey) int64 { return key.ID })
	return each.Map(inOrder(ids, r.Runs(ids), func(row *storage.Run) int64 { return row.ID }), (*storage.Run).Public)
}

// RecentRuns gives the latest n runs of each job, the latest first.
func (s *Scheduler) RecentRuns(ctx context.Context, names []string, n int) (map[string][]Run, error) {
	if fault := check.Count("names", len(names), MaxPage); fault != nil {
		return nil, fault
	}
	return read(ctx, s, func(r storage.Reader) (map[string][]Run, error) {
		filter := storage.RunFilter{States: States(), Limit: check.PageSize(n)}
		var keys []storage.RunKey
		for _, filter.Job = range slices.Compact(slices.Sorted(slices.Values(check.Lookups(names)))) {
			if filter.Job != "" {
				keys = append(keys, r.FindRuns(filter)...)
			}
		}
		recent := map[string][]Run{}
		for _, run := range readRuns(r, keys) {
			recent[run.Job] = append(recent[run.Job], run)
		}
		return recent, nil
	})
}

// GetRun returns a run, or [ErrNotFound].
func (s *Scheduler) GetRun(ctx context.Context, id int64) (Run, error) {
	return read(ctx, s, func(r storage.Reader) (Run, error) {
		row, err := ledger.StoredRun(r, id)
		if err != nil {
			return Run{}, err
		}
		return row.Public(), nil
	})
}

// Attempts lists a run's attempts and shards, the oldest first.
func (s *Scheduler) Attempts(ctx context.Context, runID int64) ([]Attempt, error) {
	return read(ctx, s, func(r storage.Reader) ([]Attempt, error) {
		run, err := ledger.StoredRun(r, runID)
		if err != nil {
			return nil, err
		}
		ended := r.Attempts(runID)
		if len(ended) == 0 && run.Attempt > 0 && !run.State.Open() {
			ended = append(ended, &Attempt{
				ID: run.ID, Number: 1, Node: run.Node, Worker: run.Worker,
				State: run.State, Message: run.Message, Started: run.Started, Ended: run.Ended,
			})
		}
		attempts := append(each.Map(ended, func(a *Attempt) Attempt { return run.Describe(*a) }), ledger.UnderWay(run)...)
		// One that ended between the two reads is there twice, and first as ended.
		slices.SortStableFunc(attempts, func(a, b Attempt) int { return cmp.Compare(a.ID, b.ID) })
		return slices.CompactFunc(attempts, func(a, b Attempt) bool { return a.ID == b.ID }), nil
	})
}
