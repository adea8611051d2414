package center

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
)

// silentAfter is how long a Go worker that is alive goes without calling, at most.
const silentAfter = 13 * time.Second

// A withdrawal is the last word from a process that is shutting down. Its port may
// have closed, or be another process's by now, while its handlers run on.
type withdrawal struct {
	At time.Time `json:"at"`
	Go bool      `json:"go,omitempty"` // if so, it is repeated until the handlers have returned
}

// mayStillRun reports whether that process may be running an attempt that was
// handed off at started.
func (w withdrawal) mayStillRun(started, now time.Time) bool {
	if w.Go {
		return now.Sub(w.At) < silentAfter
	}
	return !w.At.Before(started.Add(-callTimeout)) // a run may have crossed the withdrawal
}

// noteWithdrawal stores that a worker is shutting down. The record lasts as long
// as an attempt may be in doubt.
func (d *directory) noteWithdrawal(ctx context.Context, token string, r registration) error {
	now := d.scheduler.Now()
	value, err := json.Marshal(withdrawal{At: now, Go: r.Go})
	if err != nil {
		return err
	}
	record := records.Record{Key: workerKey(r.App, r.Address, token), Value: value, Expires: now.Add(jobs.DefaultRetention)}
	return records.In(d.scheduler, withdrawalRecords).Set(ctx, record)
}

// withdrawalOf returns the latest at w's address, or the zero value.
func (d *directory) withdrawalOf(ctx context.Context, w *worker) (withdrawal, error) {
	var left withdrawal
	record, err := records.In(d.scheduler, withdrawalRecords).Get(ctx, w.key)
	if errors.Is(err, jobs.ErrNotFound) {
		return left, nil
	} else if err != nil {
		return left, err
	}
	err = json.Unmarshal(record.Value, &left)
	return left, err
}
