package xxl

import (
	"context"
	"log/slog"

	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/internal/guard"
)

// startSpan returns the handler's context, and a function to call with the attempt's
// outcome. A panic in the program's span processor is logged, and costs only the span.
func (a *attempt) startSpan(ctx context.Context, run Run, logger *slog.Logger) (context.Context, func(error)) {
	end := func(error) {}
	if a.tracer == nil {
		return ctx, end
	}
	guard.Shield(logger, "tracer", func() {
		ctx, end = a.tracer(ctx, event.Attempt{
			Task: a.name(), RunID: run.RunID, Planned: run.Planned, Number: max(run.Attempt, 1),
			Shard: run.Shard, Shards: run.Shards, TraceParent: run.TraceParent,
		})
	})
	return ctx, func(outcome error) { guard.Shield(logger, "tracer", func() { end(outcome) }) }
}
