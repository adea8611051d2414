package ops

import (
	"context"
	"fmt"

	"github.com/punctual/punctual/jobs"
)

// Requests returns a page of a job's requests that wait to start.
func (a Actor) Requests(ctx context.Context, query jobs.RequestQuery) (jobs.RequestPage, error) {
	if _, err := a.visibleJob(ctx, query.Job); err != nil {
		return jobs.RequestPage{}, err
	}
	return a.scheduler.Requests(ctx, query)
}

// Waiting says how much of a job's work is due and has not started, and why.
func (a Actor) Waiting(ctx context.Context, name string) (jobs.Waiting, error) {
	if _, err := a.visibleJob(ctx, name); err != nil {
		return jobs.Waiting{}, err
	}
	return a.scheduler.Waiting(ctx, name)
}

// WaitingRequest returns the job's request that waits under a key, or nil.
func (a Actor) WaitingRequest(ctx context.Context, name, key string) (*jobs.Request, error) {
	if key == "" {
		return nil, nil
	}
	// The query finds all keys that start so, and the key itself sorts first among them.
	page, err := a.Requests(ctx, jobs.RequestQuery{Job: name, Key: key, Limit: 1})
	if len(page.Requests) == 0 || page.Requests[0].Key != key {
		return nil, err
	}
	return &page.Requests[0], nil
}

// Enqueue stores requests of the named job: all of them or none.
func (a Actor) Enqueue(ctx context.Context, name string, requests ...jobs.Request) error {
	job, err := a.visibleJob(ctx, name)
	if err != nil {
		return err
	}
	if len(requests) == 0 {
		return &jobs.FieldError{Field: "requests", Problem: "must list at least one request"}
	}
	for i := range requests {
		if named := requests[i].Job; named != "" && named != job.Name {
			return &jobs.FieldError{Field: fmt.Sprintf("requests[%d].job", i), Problem: "differs from the name in the path"}
		}
		requests[i].Job = job.Name
	}
	if err := a.scheduler.Enqueue(ctx, requests...); err != nil {
		return err
	}
	a.recordJob(ctx, "enqueued requests", job.Name, requestsDetail(len(requests), requests[0].Key))
	return nil
}

// Withdraw takes back requests by their keys, and says how many were waiting.
func (a Actor) Withdraw(ctx context.Context, name string, keys ...string) (int, error) {
	job, err := a.visibleJob(ctx, name)
	if err != nil {
		return 0, err
	}
	if len(keys) == 0 {
		return 0, &jobs.FieldError{Field: "keys", Problem: "must list at least one key"}
	}
	withdrawn, err := a.scheduler.Withdraw(ctx, job.Name, keys...)
	if withdrawn == 0 || err != nil {
		return 0, err
	}
	detail := requestsDetail(withdrawn, "")
	if len(keys) == 1 {
		detail = requestsDetail(1, keys[0])
	}
	a.recordJob(ctx, "withdrew requests", job.Name, detail)
	return withdrawn, nil
}

// requestsDetail names a lone request by its key, and counts any others.
func requestsDetail(count int, key string) string {
	if count == 1 && key != "" {
		return "key " + key
	}
	return fmt.Sprintf("%d in all", count)
}
