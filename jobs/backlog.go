package jobs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// RequestQuery selects requests of one job that have yet to start.
type RequestQuery struct {
	Job   string
	Key   string // if set, only keys that start with it
	After string // the Next of the page before
	Limit int
}

// RequestPage is a page of requests: by key if the query has one, else the soonest first.
type RequestPage struct {
	Requests []Request `json:"requests"`
	Next     string    `json:"next,omitempty"` // empty on the last page
}

// Requests returns a page of the requests that wait for their first attempt. One
// from [Scheduler.EnqueueTx] shows once a node has seen the commit.
func (s *Scheduler) Requests(ctx context.Context, query RequestQuery) (RequestPage, error) {
	limit := check.PageSize(query.Limit)
	filter, fault := query.filter()
	if fault != nil {
		return RequestPage{}, fault
	}
	return read(ctx, s, func(r storage.Reader) (page RequestPage, _ error) {
		job, err := ledger.NamedJobs(r, query.Job)
		if err != nil {
			return page, err
		}
		filter.JobID, filter.Limit = job[0].ID, limit+1
		rows := r.FindRequests(filter)
		if len(rows) > limit {
			page.Next = fmt.Sprintf(pageMark, rows[limit].DueAt.UnixNano(), rows[limit].Seq)
			if query.Key != "" {
				page.Next = rows[limit-1].Key
			}
			rows = rows[:limit]
		}
		page.Requests = each.Map(rows, func(row *storage.Request) Request {
			return Request{Job: job[0].Name, Params: row.Params, At: row.Planned, Key: row.Key}
		})
		return page, nil
	})
}

func (q RequestQuery) filter() (storage.RequestFilter, *FieldError) {
	filter := storage.RequestFilter{KeyPrefix: q.Key, AfterKey: q.After}
	if q.Key == "" && q.After != "" {
		var due int64
		if _, err := fmt.Sscanf(q.After, pageMark, &due, &filter.From.Seq); err != nil {
			return filter, check.Invalid("after", "%.50q is not the mark of a page of requests", q.After)
		}
		filter.From.DueAt = time.Unix(0, due)
	}
	return filter, cmp.Or(check.Text("key", q.Key, MaxKey), check.Text("after", q.After, MaxKey))
}

// Backlog is the work of one handler or one app that is not getting done.
type Backlog struct {
	Handler string    `json:"handler,omitempty"` // empty if App is set
	App     string    `json:"app,omitempty"`
	Due     int       `json:"due"`             // runs and requests that are due and have not started; at most 100,000 requests of a job count
	Oldest  time.Time `json:"oldest,omitzero"` // when the first of them was due
	Stuck   int       `json:"stuck"`           // runs whose handlers ignore the end of their context
}

// maxBacklog keeps counting quick.
const maxBacklog = 100_000

// Backlogs lists the handlers and apps that have due work or stuck runs, by name.
// It leaves out the requests of paused jobs, and other runs that only wait for
// earlier ones of their job.
func (s *Scheduler) Backlogs(ctx context.Context) ([]Backlog, error) {
	return read(ctx, s, func(r storage.Reader) ([]Backlog, error) {
		sums := map[Backlog]Backlog{}
		for _, part := range r.Backlogs(s.book.NowIn(r), maxBacklog) {
			if storage.IsSystem(part.Queue) {
				continue
			}
			name := Backlog{App: part.App}
			if part.App == "" {
				name.Handler = part.Queue
			}
			sum := cmp.Or(sums[name], name)
			sum.Due += part.Due
			sum.Stuck += part.Stuck
			sum.Oldest = when.Earliest(sum.Oldest, part.Oldest)
			sums[name] = sum
		}
		return slices.SortedFunc(maps.Values(sums), func(a, b Backlog) int {
			return cmp.Or(cmp.Compare(a.App, b.App), cmp.Compare(a.Handler, b.Handler))
		}), nil
	})
}
