package ops

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
)

func (a Actor) ListJobs(ctx context.Context, query jobs.JobQuery) (jobs.JobPage, error) {
	query.Apps = a.within(query.Apps)
	page, err := a.scheduler.List(ctx, query)
	return page, cmp.Or(err, a.hideChildren(ctx, page.Jobs))
}

func (a Actor) Job(ctx context.Context, name string) (jobs.JobInfo, error) {
	found, err := a.JobsNamed(ctx, name)
	if err != nil {
		return jobs.JobInfo{}, err
	}
	return found[0], nil
}

// JobsNamed returns each of the jobs once, or fails if one is not found.
func (a Actor) JobsNamed(ctx context.Context, names ...string) (found []jobs.JobInfo, err error) {
	seen := map[string]bool{}
	for _, name := range names {
		job, err := a.visibleJob(ctx, name)
		if err != nil {
			return nil, err
		}
		if !seen[job.Name] {
			seen[job.Name] = true
			found = append(found, job)
		}
	}
	return found, a.hideChildren(ctx, found)
}

// JobsAmong is JobsNamed, except that it passes over the jobs that are not found.
func (a Actor) JobsAmong(ctx context.Context, names []string) (found []jobs.JobInfo, err error) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		job, err := a.Job(ctx, name)
		if err == nil {
			found = append(found, job)
		} else if !errors.Is(err, jobs.ErrNotFound) {
			return nil, err
		}
	}
	return found, nil
}

// JobsMeant lists the jobs that someone may mean by a name typed into the filter of
// runs. A whole name means that job alone, even if only its runs are left. Any other
// text means the jobs that a search of the list of jobs finds, up to limit.
func (a Actor) JobsMeant(ctx context.Context, typed string, limit int) (names []string, err error) {
	if _, err := a.visibleJob(ctx, typed); !errors.Is(err, jobs.ErrNotFound) {
		return []string{typed}, err
	}
	if left, err := a.ListRuns(ctx, jobs.RunQuery{Job: typed, Limit: 1}); err != nil || len(left.Runs) > 0 {
		return []string{typed}, err
	}
	found, err := a.ListJobs(ctx, jobs.JobQuery{Search: typed, Limit: limit})
	for _, job := range found.Jobs {
		if strings.EqualFold(job.Name, typed) {
			return []string{job.Name}, nil
		}
		names = append(names, job.Name)
	}
	return names, err
}

// JobsMatching returns the jobs of all pages of a query.
func (a Actor) JobsMatching(ctx context.Context, query jobs.JobQuery) (found []jobs.JobInfo, err error) {
	query.After, query.Limit = "", jobs.MaxPage
	for {
		page, err := a.ListJobs(ctx, query)
		if err != nil {
			return nil, err
		}
		found = append(found, page.Jobs...)
		if page.Next == "" {
			return found, nil
		}
		query.After = page.Next
	}
}

// Filters reports whether a query leaves any job out, its paging aside.
func Filters(query jobs.JobQuery) bool {
	return query.Search != "" || query.Group != "" || query.Apps != nil || query.Paused != nil || query.Failing || query.Ended
}

// CountJobs says how many jobs a query selects, on its page and all that follow.
func (a Actor) CountJobs(ctx context.Context, query jobs.JobQuery) (int, error) {
	query.Apps = a.within(query.Apps)
	return a.scheduler.Count(ctx, query)
}

// Preview says what a trigger would do if it were put now.
func (a Actor) Preview(ctx context.Context, trigger jobs.Trigger, n int) (jobs.Preview, error) {
	return a.scheduler.Preview(ctx, trigger, n)
}

// PreviewIn is Preview for a trigger of the named job, if the user sees one.
func (a Actor) PreviewIn(ctx context.Context, job string, trigger jobs.Trigger, n int) (jobs.Preview, error) {
	if _, err := a.visibleJob(ctx, job); err != nil {
		job = ""
	}
	return a.scheduler.PreviewIn(ctx, job, trigger, n)
}
