package center

import (
	"context"
	"errors"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const killEvery = 3 * time.Second

// killAll tells workers to stop the attempts of canceled runs. It repeats that every
// killEvery, until the attempt has a result.
func (c *Center) killAll(ctx context.Context) error {
	attempts, err := c.handedOff(ctx, remote.HandedOffQuery{Canceling: true})
	for _, a := range attempts {
		w, holderErr := c.directory.holder(ctx, a.Attempt)
		if holderErr != nil || w.state().problem != nil {
			continue // an inquiry ends the attempts of a worker that cannot be called
		}
		// Only the center that stores this record sends the kill. A Java worker kills by
		// job ID, so a second center's late kill could hit the job's next run.
		key := keyOf(a.Attempt)
		turn := records.Record{Key: attemptRecordKey(a.Attempt), Expires: c.scheduler.Now().Add(killEvery)}
		if _, err := records.In(c.scheduler, killRecords).Put(ctx, turn); errors.Is(err, jobs.ErrConflict) {
			continue
		} else if err != nil {
			return err
		}
		c.calls.Go(func() {
			limited, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			err := w.client.Kill(limited, wire.JobRequest{JobID: jobIDAt(w, a), AttemptID: key.AttemptID, Time: key.Time})
			if err != nil && ctx.Err() == nil {
				c.complaints.add("cannot kill a run; retrying", w.key, "app", a.App, "worker", a.Worker, "run", a.RunID, "error", err)
			}
		})
	}
	return err
}
