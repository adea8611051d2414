package ops

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/records"
)

const (
	auditNamespace = "console.audit"
	// An entry about jobs is stored again under each job's name, so that a job's page
	// need not search the whole trail. Changes (edits, pauses) are kept apart from uses
	// (runs, requests), since a busy job's uses would bury them.
	jobChangeNamespace = "console.audit.changes"
	jobUseNamespace    = "console.audit.uses"

	auditTimeout   = time.Minute
	auditRetention = 400 * 24 * time.Hour
	jobsPerEntry   = 500
)

const (
	pausedJob    = string(Pause) + " job"
	resumedJob   = string(Resume) + " job"
	pausedGroup  = string(Pause) + " group"
	resumedGroup = string(Resume) + " group"
)

type AuditEntry struct {
	Key     string    `json:"-"` // its place in the trail
	Time    time.Time `json:"time"`
	User    string    `json:"user"`
	Address string    `json:"address,omitempty"`
	Action  string    `json:"action"`
	Subject string    `json:"subject"`
	Detail  string    `json:"detail,omitempty"`
}

// auditSequence keeps entries that have the same time in the order in which they were made.
var auditSequence atomic.Uint64

// timeKey starts the key of each entry of that time, and sorts as times do.
func timeKey(t time.Time) string { return fmt.Sprintf("%016x", t.UnixNano()) }

// jobPrefix starts the keys of one job's entries. No name can hold its tab, so it matches no other job's.
func jobPrefix(job string) string { return job + "\t" }

// record adds to the audit trail.
func (a Actor) record(ctx context.Context, action, subject, detail string) {
	a.keep(ctx, auditNamespace, a.entry("", action, subject, detail))
}

// recordIfDone records a change unless it failed with err, and returns err.
func (a Actor) recordIfDone(ctx context.Context, err error, action, subject, detail string) error {
	if err == nil {
		a.record(ctx, action, subject, detail)
	}
	return err
}

// recordJob is record for a use of a job, such as running it.
func (a Actor) recordJob(ctx context.Context, action, job, detail string) {
	a.record(ctx, action, job, detail)
	a.keep(ctx, jobUseNamespace, a.entry(jobPrefix(job), action, job, detail))
}

// recordJobs is record for a change to any number of jobs, whose pages then show
// it. In the whole trail, up to jobsPerEntry of them share one entry that lists their names.
func (a Actor) recordJobs(ctx context.Context, action string, names []string, detail string) {
	if len(names) == 1 {
		a.record(ctx, action, names[0], detail)
		a.keep(ctx, jobChangeNamespace, a.entry(jobPrefix(names[0]), action, names[0], detail))
		return
	}
	together := fmt.Sprintf("one of %d at once", len(names))
	for part := range slices.Chunk(names, jobsPerEntry) {
		a.record(ctx, action+"s", "", strings.Join(part, ", "))
	}
	a.recordForEach(ctx, names, func(job string) records.Record { return a.entry(jobPrefix(job), action, job, together) })
}

// recordGroup is record for a change to a group. The page of each of its members shows it too.
func (a Actor) recordGroup(ctx context.Context, action, group string, members []string) {
	a.record(ctx, action, group, "")
	a.recordForEach(ctx, members, func(job string) records.Record { return a.entry(jobPrefix(job), action, group, "") })
}

// recordForEach adds an entry to the changes of each of the jobs.
func (a Actor) recordForEach(ctx context.Context, names []string, entryOf func(job string) records.Record) {
	for part := range slices.Chunk(names, jobsPerEntry) {
		a.keep(ctx, jobChangeNamespace, each.Map(part, entryOf)...)
	}
}

func (a Actor) entry(prefix, action, subject, detail string) records.Record {
	now := a.Now().UTC()
	entry := AuditEntry{Time: now, User: a.User.Name, Address: a.Address, Action: action, Subject: subject, Detail: detail}
	value, _ := json.Marshal(entry) // text and the present time always encode
	key := fmt.Sprintf("%s%s%016x%.8s", prefix, timeKey(now), auditSequence.Add(1), rand.Text())
	return records.Record{Key: key, Value: value, Expires: now.Add(auditRetention)}
}

// keep stores entries. The change that they record has been made by now, so a failure
// to store them must not fail the request. The first entry goes to the server's log instead.
func (a Actor) keep(ctx context.Context, namespace string, entries ...records.Record) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), auditTimeout)
	defer cancel()
	if err := records.In(a.scheduler, namespace).Set(ctx, entries...); err != nil {
		a.Logger.ErrorContext(ctx, "audit entry not stored", "entry", string(entries[0].Value), "error", err)
	}
}
