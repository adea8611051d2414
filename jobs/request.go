package jobs

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Enqueue stores requests: all of them or, after any refusal, none. It fails with
// [ErrNotFound] if a job does not exist, and with [ErrQueueFull] if 50 million of its requests wait.
// After an error of the database or of ctx they may be stored all the same, and
// only those with a key are safe to send again.
func (s *Scheduler) Enqueue(ctx context.Context, requests ...Request) error {
	return s.book().Enqueue(ctx, requests)
}

// Withdraw takes back the job's requests with the given keys, and returns how many
// were waiting. One that waits for a retry, or was postponed, is canceled. An attempt
// that is under way goes on, but no other follows it. A key that no request has is no error.
func (s *Scheduler) Withdraw(ctx context.Context, job string, keys ...string) (int, error) {
	return s.book().Withdraw(ctx, job, keys)
}

// RequestQuery selects requests of one job that have yet to start.
type RequestQuery struct {
	Job    string
	Tenant string // if set, only this tenant's
	Key    string // if set, only keys that start with it
	After  string // the Next of the page before
	Limit  int
}

// RequestPage is a page of requests: by key if the query has one, else the soonest first.
type RequestPage struct {
	Requests []Request `json:"requests"`
	Next     string    `json:"next,omitempty"` // empty on the last page
}

// requestMark is the due time, the number and the key of the request that a page begins with.
const requestMark = "%d_%d_%q"

// Requests returns a page of the requests that wait for their first attempt.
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
			next := rows[limit]
			rows, page.Next = rows[:limit], fmt.Sprintf(requestMark, next.DueAt.UnixNano(), next.Seq, next.Key)
		}
		page.Requests = each.Map(rows, func(row *storage.Request) Request {
			row.Job = job[0].Name
			return row.Request
		})
		return page, nil
	})
}

func (q RequestQuery) filter() (storage.RequestFilter, *FieldError) {
	filter := storage.RequestFilter{Tenant: check.Lookup(q.Tenant), KeyPrefix: q.Key}
	if q.After != "" {
		var due int64
		if _, err := fmt.Sscanf(q.After, requestMark, &due, &filter.From.Seq, &filter.FromKey); err != nil {
			return filter, check.Invalid("after", "%.50q is not the mark of a page of requests", q.After)
		}
		filter.From.DueAt = time.Unix(0, due)
	}
	return filter, cmp.Or(check.Text("key", q.Key, MaxKey), check.Text("after", filter.FromKey, MaxKey))
}
