package center

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
	"github.com/punctual/punctual/jobs/internal/remote"
)

const (
	// silentAfter is the longest that a living Go worker goes without calling a center.
	silentAfter = 13 * time.Second
	// javaStopTime is how long a Java worker's process can live on after it has begun
	// to stop. The protocol gives no sign of its end, so this is the 90 s after which
	// systemd kills a service, and a margin. Docker and Kubernetes allow less.
	javaStopTime = 95 * time.Second
)

// A stopNotice records that a worker has said that it is shutting down. Its handlers
// may run on after that, though its port is closed or belongs to a new process.
type stopNotice struct {
	At time.Time `json:"at"`
	Go bool      `json:"go,omitempty"` // a Go worker repeats the notice until its handlers have returned
}

// mayStillRun reports whether the stopping process may be running an attempt that
// was handed off at started.
func (n stopNotice) mayStillRun(started, now time.Time) bool {
	if n.Go {
		return now.Sub(n.At) < silentAfter
	}
	// A center that had not heard of the notice yet may have sent an attempt just after it.
	return !n.At.Before(started.Add(-callTimeout))
}

// noteStopping stores a worker's stopNotice, for as long as runs are kept.
func (d *directory) noteStopping(ctx context.Context, token string, r registration) error {
	d.mu.Lock()
	d.lastStopping[r.App] = time.Now()
	d.mu.Unlock()
	now := d.scheduler.Now()
	value, err := json.Marshal(stopNotice{At: now, Go: r.Go})
	if err != nil {
		return err
	}
	record := records.Record{Key: workerKey(r.App, r.Address, token), Value: value, Expires: now.Add(jobs.DefaultRetention)}
	return records.In(d.scheduler, stopRecords).Set(ctx, record)
}

// isRestarting reports whether a worker of the app is finishing its attempts in order
// to stop, or has only just done so. Its successor may not start until then.
func (d *directory) isRestarting(app string) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return time.Since(d.lastStopping[app]) < rejoinWait
}

// stopNoticeOf returns the latest notice from w's address, or the zero value.
func (d *directory) stopNoticeOf(ctx context.Context, w *worker) (stopNotice, error) {
	var notice stopNotice
	record, err := records.In(d.scheduler, stopRecords).Get(ctx, w.key)
	if errors.Is(err, jobs.ErrNotFound) {
		return notice, nil
	} else if err != nil {
		return notice, err
	}
	err = json.Unmarshal(record.Value, &notice)
	return notice, err
}

// An earlyResult is a stopping Java worker's report that it has killed an attempt
// whose handler may still be running. The attempt stays open, so that nothing starts
// beside that handler. An inquiry ends it with this result after javaStopTime.
type earlyResult struct {
	At      time.Time `json:"at"`
	Message string    `json:"message"`
}

// holdIfEarly takes the result of an attempt that a Java worker has killed in order
// to stop. It stores it as an earlyResult if it is one, and reports whether it did.
//
// A Java worker calls a handler that has a timeout on a thread of its own, and
// reports the kill without waiting for that thread. For any other handler it waits.
func (c *Center) holdIfEarly(ctx context.Context, result remote.Result) (held bool, err error) {
	attempt, err := c.gateway.Attempt(ctx, result.AttemptID)
	if errors.Is(err, jobs.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if !mayCountFor(result, attempt) {
		return false, nil
	}
	job, err := c.scheduler.Get(ctx, attempt.Job)
	if err != nil && !errors.Is(err, jobs.ErrNotFound) {
		return false, err
	}
	if err == nil && job.Timeout == 0 && !job.Updated.After(attempt.Started) {
		return false, nil // it was surely sent with no timeout
	}

	now := c.scheduler.Now()
	value, err := json.Marshal(earlyResult{At: now, Message: result.Message})
	if err != nil {
		return false, err
	}
	// If no center runs for as long as this is kept, the attempt ends as a lost one does.
	record := records.Record{Key: attemptRecordKey(attempt), Value: value, Expires: now.Add(time.Hour)}
	_, err = records.In(c.scheduler, earlyRecords).Put(ctx, record)
	if errors.Is(err, jobs.ErrConflict) {
		return true, nil // the worker has sent it before
	}
	return err == nil, err
}

func (c *Center) earlyResults(ctx context.Context) (map[string]earlyResult, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return readAll[earlyResult](ctx, records.In(c.scheduler, earlyRecords))
}
