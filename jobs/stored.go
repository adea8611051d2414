package jobs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
)

// define checks a job, and turns it into the form in which it is stored.
func define(job Job) (*ledger.Definition, *FieldError) {
	job = job.tidy()
	if fault := job.check(); fault != nil {
		return nil, fault
	}
	stored := job
	stored.Name, stored.Paused, stored.Version = "", false, 0
	stored.Triggers = each.Map(job.Triggers, func(t Trigger) Trigger { t.Ended = false; return t })
	text, _ := json.Marshal(stored) // fails only for times that the triggers' check refuses
	return ledger.NewDefinition(job.spec(), storage.Job{
		Name: job.Name, Group: job.Group, App: job.App, Paused: job.Paused, Version: job.Version, Spec: string(text),
		Search: strings.ToLower(strings.Join([]string{job.Name, job.Group, job.Handler, job.App, job.Description, job.Owner}, "\n")),
	})
}

func decodeJob(row *storage.Job) (job Job, err error) {
	err = json.Unmarshal([]byte(row.Spec), &job)
	if err != nil {
		err = fmt.Errorf("stored job %q: %w", row.Name, err)
	}
	job.Name, job.Paused, job.Version = row.Name, row.Paused, row.Version
	return job, err
}

func decodeSpec(row *storage.Job) (ledger.Spec, error) {
	job, err := decodeJob(row)
	return job.spec(), err
}

// spec fills in the defaults.
func (j *Job) spec() ledger.Spec {
	return ledger.Spec{
		Name:             j.Name,
		Handler:          j.Handler,
		Params:           j.Params,
		Triggers:         each.Map(j.Triggers, Trigger.spec),
		Missed:           j.missedPolicy(),
		Overlap:          ledger.Overlap(cmp.Or(j.Overlap, WaitOverlap)),
		Timeout:          time.Duration(j.Timeout),
		Retry:            errorhandling.Retry{Attempts: j.Attempts, FirstBackoff: cmp.Or(time.Duration(j.Backoff), DefaultBackoff)},
		AtMostOnce:       j.AtMostOnce,
		Join:             j.Join,
		Children:         j.Children,
		Concurrency:      j.Concurrency,
		Owner:            j.Owner,
		Channels:         j.Channels,
		ExpectedDuration: time.Duration(j.ExpectedDuration),
		App:              j.App,
		Routing:          string(j.Routing),
		Block:            string(j.Block),
	}
}

func (j *Job) missedPolicy() missed.Policy {
	switch j.Missed {
	case RunAllMissed:
		if j.MissedThreshold != 0 {
			return missed.Policy{Mode: missed.RunWithin, Threshold: time.Duration(j.MissedThreshold)}
		}
		return missed.Policy{Mode: missed.RunAll}
	case SkipMissed:
		return missed.Policy{Mode: missed.Skip, Threshold: cmp.Or(time.Duration(j.MissedThreshold), DefaultMissedThreshold)}
	}
	return missed.Policy{}
}

func (t Trigger) spec() trigger.Spec {
	return trigger.Spec{
		Cron: t.Cron, Dialect: t.Dialect, Zone: t.Zone,
		Every: time.Duration(t.Every), FixedDelay: time.Duration(t.FixedDelay),
		At: t.At, StartAt: t.StartAt, EndAt: t.EndAt,
		Limit: t.Limit, Priority: t.Priority, Calendar: t.Calendar, Ended: t.Ended,
	}
}

func publicRun(r *storage.Run) Run {
	run := Run{
		ID: r.ID, Job: r.Job, App: r.App, Handler: r.Handler, Params: r.Params, Cause: Cause(r.Cause),
		Planned: r.Planned, Started: r.Started, Ended: r.Ended, Attempt: r.Attempt, State: State(r.State), Message: r.Message,
		Node: r.Node, Worker: r.Worker, Shards: r.Shards, Count: max(r.Count, 1), Canceling: r.Canceling,
		Key: r.Key, Stuck: r.Stuck, Unserved: r.Unserved,
		Due: r.FirstDue(), Parent: r.Parent, Flow: r.Flow, RerunOf: r.RerunOf,
	}
	if run.State == Retrying {
		run.RetryAt = r.DueAt
	}
	return run
}

func publicAttempt(run *storage.Run, a *storage.Attempt) Attempt {
	return Attempt{
		ID: a.ID, RunID: run.ID, JobID: ledger.ShortID(run.JobID), Job: run.Job, App: run.App,
		Number: a.Number, Shard: a.Shard, Shards: max(run.Shards, 1), Node: a.Node, Worker: a.Worker,
		Started: a.Started, Ended: a.Ended, State: State(a.State), Message: a.Message,
		Canceling: run.Canceling && a.State == string(Running),
	}
}
