// Package repeat runs the background loops of a center.
package repeat

import (
	"context"
	"log/slog"
	"time"
)

// Every repeats step until ctx ends, and logs the first of each row of failures.
func Every(ctx context.Context, logger *slog.Logger, pause time.Duration, what string, step func(context.Context) error) {
	for failing := false; ; {
		err := step(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			logger.Warn("cannot "+what+"; retrying", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
