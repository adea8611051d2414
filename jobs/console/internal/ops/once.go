package ops

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/lock"
	"github.com/punctual/punctual/jobs/internal/records"
)

const (
	actionNamespace = "console.actions"
	actionMemory    = 24 * time.Hour
	// actionPatience is how long a repeat waits for the outcome of the original.
	actionPatience = 20 * time.Second
)

// Outcome is how an action ended: where the browser goes next, and what it is told.
type Outcome struct {
	Page   string `json:"page"`
	Notice string `json:"notice,omitempty"`
}

// Once calls act unless this user has sent the same action before, to any
// center; then it returns the outcome of that time. act returns nil if it
// changed nothing, and the action may then be tried again.
func (a Actor) Once(ctx context.Context, action string, act func() *Outcome) (earlier *Outcome, err error) {
	actions := records.In(a.scheduler, actionNamespace)
	record := a.dayRecord(action)
	if earlier, err = claim(ctx, actions, record); earlier != nil || err != nil {
		return earlier, err
	}

	if outcome := act(); outcome == nil {
		err = actions.Delete(ctx, record.Key)
	} else {
		record.Value, _ = json.Marshal(outcome) // text always encodes
		err = actions.Set(ctx, record)
	}
	if err != nil {
		a.Logger.ErrorContext(ctx, "console action's outcome not stored", "error", err)
	}
	return nil, nil
}

// dayRecord returns an empty record that lasts a day, and whose key stands for this user and a text of any length.
func (a Actor) dayRecord(text string) records.Record {
	return records.Record{Key: fmt.Sprintf("%x", sha256.Sum256([]byte(a.User.Name+"\n"+text))), Expires: a.Now().Add(actionMemory)}
}

// claim stores the record of an action, which stays empty until the action ends. If
// another request has stored it first, claim waits for that one's outcome and returns it.
func claim(ctx context.Context, actions records.Table, record records.Record) (earlier *Outcome, err error) {
	patient, cancel := context.WithTimeout(ctx, actionPatience)
	defer cancel()
	for {
		if _, err := actions.Put(ctx, record); !errors.Is(err, jobs.ErrConflict) {
			return nil, err
		}
		stored, err := actions.Get(ctx, record.Key)
		if err != nil && !errors.Is(err, jobs.ErrNotFound) {
			return nil, err
		}
		if len(stored.Value) > 0 {
			earlier = new(Outcome)
			return earlier, json.Unmarshal(stored.Value, earlier)
		}
		if lock.Wait(patient) != nil {
			return nil, Refuse(http.StatusConflict, "this was sent before, and it is not known how that ended: reload the page to see")
		}
	}
}

// Exclusively does work while no other request does any under the same name.
func (s *Service) Exclusively(ctx context.Context, name string, work func(context.Context) error) error {
	return lock.Hold(ctx, s.scheduler, name, work)
}
