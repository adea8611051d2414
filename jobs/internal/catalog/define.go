package catalog

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// define checks a job, and returns it parsed and in the form in which it is stored.
func define(job model.Job) (*ledger.Definition, *check.FieldError) {
	job = tidy(job)
	if fault := checkJob(&job); fault != nil {
		return nil, fault
	}
	return definitionOf(job)
}

func definitionOf(job model.Job) (*ledger.Definition, *check.FieldError) {
	// The row has columns for the name, the pause and the version.
	stored := job
	stored.Name, stored.Paused, stored.Version = "", false, 0
	stored.Triggers = each.Map(job.Triggers, func(t model.Trigger) model.Trigger {
		t.Ended = false
		return t
	})
	text, _ := json.Marshal(stored) // fails only for times that the triggers' check refuses

	d := &ledger.Definition{Spec: job, Row: storage.Job{
		Name:    job.Name,
		Group:   job.Group,
		App:     job.App,
		Paused:  job.Paused,
		Version: job.Version,
		Search:  strings.ToLower(strings.Join([]string{job.Name, job.Group, job.Handler, job.App, job.Description, job.Owner}, "\n")),
		Refs:    refsOf(&job),
		Spec:    string(text),
	}}
	return d, d.ParseTriggers()
}

// refsOf lists the children and the calendars that a job names, so that a search can find it by them.
func refsOf(job *model.Job) string {
	refs := each.Map(job.Children, childRef)
	for _, t := range job.Triggers {
		if t.Calendar != "" {
			refs = append(refs, CalendarRef(t.Calendar))
		}
	}
	return strings.Join(refs, "")
}

// childRef is how storage.Job.Refs names a child. No name holds a line break, so one
// reference cannot be part of another.
func childRef(name string) string { return storage.ChildRef + name + "\n" }

// CalendarRef is how storage.Job.Refs names a calendar.
func CalendarRef(name string) string { return "\ncalendar " + name + "\n" }

// PutSystemJobs makes sure that the named system jobs exist. Each has a handler of its own
// name, and runs only by requests.
func PutSystemJobs(ctx context.Context, b *book.Book, names ...string) error {
	stored, err := book.Read(ctx, b, func(r storage.Reader) ([]*storage.Job, error) { return r.JobsByName(names), nil })
	if err != nil || len(stored) == len(names) {
		return err
	}
	// These names are not allowed for users' jobs, so the jobs are not checked.
	p := &Put{define: func(i int) (*ledger.Definition, *check.FieldError) {
		return definitionOf(model.Job{Name: names[i], Handler: names[i], Concurrency: 1000})
	}}
	p.outline(len(names), func(i int) string { return names[i] })
	_, err = p.Commit(ctx, b)
	return err
}
