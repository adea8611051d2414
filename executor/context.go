package executor

import (
	"context"
	"time"

	"github.com/punctual/punctual/internal/engine"
)

// Planned returns the time at which the run that ctx belongs to was due, or zero
// for any other context.
func Planned(ctx context.Context) time.Time {
	if run := engine.RunOf(ctx); run != nil {
		return run.Planned()
	}
	return time.Time{}
}

// Sleep waits for d on the clock of the executor that runs the task, or for any
// other context on the real clock. It returns the context's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error { return engine.Sleep(ctx, d) }
