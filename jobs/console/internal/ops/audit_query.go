package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
	"github.com/punctual/punctual/jobs/internal/when"
)

// searchBudget is how many bytes of the trail one page may look through, so that
// a search for something rare stays quick however long the trail is.
const searchBudget = 512 << 10

// AuditQuery selects entries of the audit trail. Zero fields select all.
type AuditQuery struct {
	User     string    // the whole name, in any case
	Job      string    // the whole name
	Search   string    // words, each a part of the user, action, subject, detail or address
	From, To time.Time // From <= Time < To
	After    string    // the Next of the page before
	Limit    int
}

// Filters reports whether the query leaves any entry out, its paging aside.
func (q AuditQuery) Filters() bool {
	return q.Job != "" || !q.From.IsZero() || !q.To.IsZero() || q.searches()
}

// searches reports whether the query has a filter that no key helps with, so that every entry must be read.
func (q AuditQuery) searches() bool { return q.User != "" || q.Search != "" }

// AuditTrail is a page of entries, the latest first. With a filter, a page may be
// short or empty and still have a Next.
type AuditTrail struct {
	Entries []AuditEntry `json:"entries"`
	Next    string       `json:"next,omitempty"`
}

// Audit returns a page of the trail.
func (a Actor) Audit(ctx context.Context, query AuditQuery) (AuditTrail, error) {
	if query.Job != "" {
		return a.audit(ctx, query, jobChangeNamespace, jobUseNamespace)
	}
	return a.audit(ctx, query, auditNamespace)
}

func (a Actor) audit(ctx context.Context, query AuditQuery, namespaces ...string) (AuditTrail, error) {
	limit := min(cmp.Or(query.Limit, jobs.DefaultPage), jobs.MaxPage)
	trail, searched := AuditTrail{Entries: []AuditEntry{}}, 0
	stretch := query.stretch(a.Now())
	stretch.Limit = min(limit+1, jobs.MaxPage)
	for {
		stored, err := a.latestOf(ctx, namespaces, stretch)
		if err != nil {
			return AuditTrail{}, err
		}
		for _, record := range stored {
			entry := AuditEntry{Key: strings.TrimPrefix(record.Key, stretch.Prefix)}
			if err := json.Unmarshal(record.Value, &entry); err != nil {
				return AuditTrail{}, err
			}
			if entry.Time.Before(query.From) {
				return trail, nil
			}
			if len(trail.Entries) == limit || searched > searchBudget && query.searches() {
				trail.Next = strings.TrimPrefix(stretch.After, stretch.Prefix)
				return trail, nil
			}
			if query.selects(entry) {
				trail.Entries = append(trail.Entries, entry)
			}
			searched += len(record.Value)
			stretch.After = record.Key
		}
		if len(stored) < stretch.Limit {
			return trail, nil
		}
		stretch.Limit = min(2*stretch.Limit, jobs.MaxPage)
	}
}

// latestOf reads several namespaces as if they were one.
func (a Actor) latestOf(ctx context.Context, namespaces []string, stretch records.Query) (all []records.Record, _ error) {
	for _, namespace := range namespaces {
		stored, err := records.In(a.scheduler, namespace).List(ctx, stretch)
		if err != nil {
			return nil, err
		}
		all = append(all, stored...)
	}
	slices.SortFunc(all, func(a, b records.Record) int { return strings.Compare(b.Key, a.Key) })
	return all[:min(len(all), stretch.Limit)], nil
}

// stretch returns the query for the stored records, which starts at the latest entry that q can select.
func (q AuditQuery) stretch(now time.Time) records.Query {
	stretch := records.Query{Reverse: true}
	if q.Job != "" {
		stretch.Prefix = jobPrefix(q.Job)
	}
	switch {
	case q.After != "":
		stretch.After = stretch.Prefix + q.After
	case !q.To.IsZero() && q.To.Before(now):
		stretch.After = stretch.Prefix + timeKey(when.Latest(q.To, time.Unix(0, 0)))
	}
	return stretch
}

func (q AuditQuery) selects(entry AuditEntry) bool {
	if q.User != "" && !strings.EqualFold(q.User, entry.User) {
		return false
	}
	text := strings.ToLower(entry.User + " " + entry.Action + " " + entry.Subject + " " + entry.Detail + " " + entry.Address)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(q.Search)), func(word string) bool { return !strings.Contains(text, word) })
}

// JobChanges is the part of the trail that all who see a job may read: who has
// created, changed, paused and resumed it, but not from where.
func (a Actor) JobChanges(ctx context.Context, job jobs.JobInfo, after string, limit int) (AuditTrail, error) {
	trail, err := a.audit(ctx, AuditQuery{Job: job.Name, From: job.Created, After: after, Limit: limit}, jobChangeNamespace)
	for i := range trail.Entries {
		trail.Entries[i].Address = ""
	}
	return trail, err
}

// LastPause finds, among a job's changes, the job's own pause that no resume has followed.
func (t AuditTrail) LastPause() *AuditEntry { return t.lastStanding(pausedJob, resumedJob) }

// LastGroupPause is LastPause for a pause of the job's group.
func (t AuditTrail) LastGroupPause() *AuditEntry { return t.lastStanding(pausedGroup, resumedGroup) }

// lastStanding returns the latest entry of an action, unless its opposite came later.
func (t AuditTrail) lastStanding(action, opposite string) *AuditEntry {
	i := slices.IndexFunc(t.Entries, func(e AuditEntry) bool { return e.Action == action || e.Action == opposite })
	if i < 0 || t.Entries[i].Action == opposite {
		return nil
	}
	return &t.Entries[i]
}
