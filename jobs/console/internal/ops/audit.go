package ops

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
)

const (
	auditNamespace = "console.audit"
	auditTimeout   = time.Minute
	auditRetention = 400 * 24 * time.Hour
)

type AuditEntry struct {
	Time    time.Time `json:"time"`
	User    string    `json:"user"`
	Address string    `json:"address,omitempty"`
	Action  string    `json:"action"`
	Subject string    `json:"subject"`
	Detail  string    `json:"detail,omitempty"`
}

type AuditTrail struct {
	Entries []AuditEntry `json:"entries"`
	Next    string       `json:"next,omitempty"`
}

// auditSequence orders the entries of one instant.
var auditSequence atomic.Uint64

// record adds to the audit trail. The change has been made by now, so an entry
// that cannot be stored goes to the log rather than fail the request.
func (a Actor) record(ctx context.Context, action, subject, detail string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), auditTimeout)
	defer cancel()
	now := a.scheduler.Now().UTC()
	value, err := json.Marshal(AuditEntry{now, a.User.Name, a.Address, action, subject, detail})
	if err == nil {
		key := fmt.Sprintf("%016x%016x%.8s", now.UnixNano(), auditSequence.Add(1), rand.Text())
		err = records.In(a.scheduler, auditNamespace).Set(ctx, records.Record{Key: key, Value: value, Expires: now.Add(auditRetention)})
	}
	if err != nil {
		a.Logger.ErrorContext(ctx, "audit entry not stored", "entry", string(value), "error", err)
	}
}

// recordIfDone records a change unless it failed with err, and returns err.
func (a Actor) recordIfDone(ctx context.Context, err error, action, subject, detail string) error {
	if err == nil {
		a.record(ctx, action, subject, detail)
	}
	return err
}

// Audit returns a page of the trail, the latest entry first.
func (a Actor) Audit(ctx context.Context, after string, limit int) (AuditTrail, error) {
	if limit == 0 {
		limit = jobs.DefaultPage
	}
	limit = min(limit, jobs.MaxPage-1)
	stored, err := records.In(a.scheduler, auditNamespace).List(ctx, records.Query{After: after, Reverse: true, Limit: limit + 1})
	if err != nil {
		return AuditTrail{}, err
	}
	trail := AuditTrail{Entries: make([]AuditEntry, min(len(stored), limit))}
	for i := range trail.Entries {
		if err := json.Unmarshal(stored[i].Value, &trail.Entries[i]); err != nil {
			return AuditTrail{}, err
		}
	}
	if len(stored) > limit {
		trail.Next = stored[limit-1].Key
	}
	return trail, nil
}
