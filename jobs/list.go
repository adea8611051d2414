package jobs

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/catalog"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
)

// JobInfo is a stored job with its present state.
type JobInfo struct {
	Job
	ID          int32     `json:"id"` // positive, and stable until the job is deleted
	Created     time.Time `json:"created"`
	Updated     time.Time `json:"updated"`
	Next        time.Time `json:"next,omitzero"` // zero if paused or if no trigger has a time left
	GroupPaused bool      `json:"groupPaused,omitempty"`
	Running     int       `json:"running"`              // slots in use: runs that have started and not ended, except requests that are between two attempts
	Queued      int       `json:"queued"`               // runs that have yet to start
	Requests    int       `json:"requests"`             // requests that have yet to start
	NextRequest time.Time `json:"nextRequest,omitzero"` // when the first of them is due, unless its key is in use
	Failures    int       `json:"failures"`             // failed runs since the last success for the same or a later planned time
	LastFailure time.Time `json:"lastFailure,omitzero"` // when the last of those ended
	FailedRun   int64     `json:"failedRun,omitempty"`  // and which run that was

	EndedTriggers []int `json:"endedTriggers,omitempty"` // the indexes of the triggers that have no time left
}

// Get returns a job, or [ErrNotFound].
func (s *Scheduler) Get(ctx context.Context, name string) (JobInfo, error) {
	return read(ctx, s, func(r storage.Reader) (JobInfo, error) {
		rows, err := ledger.NamedJobs(r, name)
		if err != nil {
			return JobInfo{}, err
		}
		infos, err := describeJobs(r, rows, r.Schedules(storage.JobIDs(rows)))
		if len(infos) == 0 {
			return JobInfo{}, cmp.Or(err, check.NoSuchJob(name))
		}
		return infos[0], nil
	})
}

// JobQuery selects jobs. Zero fields select all.
type JobQuery struct {
	Search   string // words that are each part of the name, group, handler, app, description or owner, in any case
	Group    string
	Apps     []string // nil means all, and empty none; "" stands for jobs with no app
	Paused   *bool    // by itself or with its group
	Failing  bool     // only jobs with failures that no success has cleared: see JobInfo.Failures
	Ended    bool     // only jobs whose triggers have no time left, and that have nothing open or waiting
	Calendar string   // only jobs with a trigger that names it
	After    string   // the Next of the page before
	Limit    int
}

// JobPage is a page of jobs, by name.
type JobPage struct {
	Jobs []JobInfo `json:"jobs"`
	Next string    `json:"next,omitempty"` // empty on the last page
}

// List returns a page of jobs.
func (s *Scheduler) List(ctx context.Context, query JobQuery) (JobPage, error) {
	limit := check.PageSize(query.Limit)
	return read(ctx, s, func(r storage.Reader) (page JobPage, err error) {
		filter := query.filter()
		filter.After, filter.Limit = check.Lookup(query.After), limit+1
		rows := r.FindJobs(filter)
		if len(rows) > limit {
			rows, page.Next = rows[:limit], rows[limit-1].Name
		}
		page.Jobs, err = describeJobs(r, rows, r.Schedules(storage.JobIDs(rows)))
		return page, err
	})
}

// Count says how many jobs a query selects, on its page and all that follow.
func (s *Scheduler) Count(ctx context.Context, query JobQuery) (int, error) {
	filter := query.filter()
	filter.After = check.Lookup(query.After)
	return read(ctx, s, func(r storage.Reader) (int, error) { return r.CountJobs(filter), nil })
}

// DeleteEnded deletes the jobs that a query with Ended selects, on all its pages,
// but not one that is another's child. It returns the names of those deleted,
// also after an error.
func (s *Scheduler) DeleteEnded(ctx context.Context, query JobQuery) ([]string, error) {
	if fault := cmp.Or(check.Filter("search", query.Search), check.Filter("group", query.Group)); fault != nil {
		return nil, fault
	}
	return catalog.DeleteEnded(ctx, s.book(), query.filter())
}

// filter leaves out the paging.
func (q JobQuery) filter() storage.JobFilter {
	filter := storage.JobFilter{
		Search: strings.ToLower(check.Lookup(q.Search)), Group: check.Lookup(q.Group), Apps: check.Lookups(q.Apps),
		Paused: q.Paused, Failing: q.Failing, Ended: q.Ended,
	}
	if q.Calendar != "" {
		filter.Ref = catalog.CalendarRef(check.Lookup(q.Calendar))
	}
	return filter
}

// Failing lists the jobs with failures that no success has cleared, the latest failure
// first. A success clears them only if its planned time is not before theirs. apps is as in
// [JobQuery].
func (s *Scheduler) Failing(ctx context.Context, apps []string, limit int) ([]JobInfo, error) {
	return read(ctx, s, func(r storage.Reader) ([]JobInfo, error) {
		return describeSchedules(r, r.Failing(check.Lookups(apps), check.PageSize(limit)))
	})
}

// Upcoming lists jobs by their next time. apps is as in [JobQuery].
func (s *Scheduler) Upcoming(ctx context.Context, apps []string, limit int) ([]JobInfo, error) {
	return read(ctx, s, func(r storage.Reader) ([]JobInfo, error) {
		return describeSchedules(r, r.Upcoming(check.Lookups(apps), check.PageSize(limit)))
	})
}

// describeSchedules keeps the order of the schedules.
func describeSchedules(r storage.Reader, schedules []*storage.Schedule) ([]JobInfo, error) {
	ids := each.Map(schedules, func(s *storage.Schedule) int64 { return s.JobID })
	return describeJobs(r, inOrder(ids, r.Jobs(ids), func(row *storage.Job) int64 { return row.ID }), schedules)
}

// inOrder returns the rows that have the given IDs, in their order.
func inOrder[R any](ids []int64, rows []*R, id func(*R) int64) []*R {
	byID := indexed(rows, id)
	return slices.DeleteFunc(each.Map(ids, func(id int64) *R { return byID[id] }), func(row *R) bool { return row == nil })
}

func indexed[R any](rows []*R, id func(*R) int64) map[int64]*R {
	byID := make(map[int64]*R, len(rows))
	for _, row := range rows {
		byID[id(row)] = row
	}
	return byID
}

// describeJobs keeps the order of the rows, and leaves out any just deleted.
func describeJobs(r storage.Reader, rows []*storage.Job, schedules []*storage.Schedule) ([]JobInfo, error) {
	infos, byID := []JobInfo{}, indexed(schedules, func(s *storage.Schedule) int64 { return s.JobID })
	var withRequests []int64
	for _, s := range schedules {
		if s.Requests > 0 {
			withRequests = append(withRequests, s.JobID)
		}
	}
	firstRequests := r.FirstRequests(withRequests)
	for _, row := range rows {
		job, err := ledger.Decode(row)
		if err != nil {
			return nil, err
		}
		if s := byID[row.ID]; s != nil && !row.Deleted {
			infos = append(infos, JobInfo{
				Job: job, ID: storage.ShortID(row.ID), Created: row.Created, Updated: row.Updated, GroupPaused: row.GroupPaused,
				Next: s.NextAt, Running: s.Running + s.Serving, Queued: s.Queued, Failures: s.Failures, LastFailure: s.FailedAt,
				Requests: s.Requests, NextRequest: firstRequests[row.ID], FailedRun: s.FailedRun, EndedTriggers: endedTriggers(job.Triggers, s),
			})
		}
	}
	return infos, nil
}

func endedTriggers(triggers []Trigger, s *storage.Schedule) (indexes []int) {
	for i, c := range trigger.DecodeCursors(s.CursorText, len(triggers)) {
		if !c.Spent() {
			continue
		}
		if p, fault := trigger.NewPlan(triggers[i]); fault == nil && !p.Off() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Groups lists the first [MaxPage] groups that have jobs, by name.
func (s *Scheduler) Groups(ctx context.Context) ([]string, error) {
	return read(ctx, s, func(r storage.Reader) ([]string, error) { return r.Groups(MaxPage), nil })
}

// Apps lists the first [MaxPage] apps that have jobs, by name.
func (s *Scheduler) Apps(ctx context.Context) ([]string, error) {
	return read(ctx, s, func(r storage.Reader) ([]string, error) { return r.Apps(MaxPage), nil })
}

// Counts are totals at one moment.
type Counts struct {
	Jobs     int `json:"jobs"`
	Paused   int `json:"paused"`
	Failing  int `json:"failing"`
	Running  int `json:"running"` // runs, the retrying included
	Queued   int `json:"queued"`
	Requests int `json:"requests"` // that have yet to start
	Stuck    int `json:"stuck"`    // running runs whose handlers ignore the end of their context
}

// Counts counts jobs and open runs. apps is as in [JobQuery].
func (s *Scheduler) Counts(ctx context.Context, apps []string) (Counts, error) {
	return read(ctx, s, func(r storage.Reader) (Counts, error) {
		c := r.Counts(check.Lookups(apps))
		return Counts{Jobs: c.Jobs, Paused: c.Paused, Failing: c.Failing, Running: c.Running, Queued: c.Queued, Requests: c.Requests, Stuck: c.Stuck}, nil
	})
}
