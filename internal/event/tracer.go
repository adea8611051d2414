package event

import (
	"context"
	"time"
)

// A Tracer starts the span of an attempt. It returns a context that carries the span,
// and a function that ends the span with the attempt's outcome.
//
// Package metrics makes it and a remote worker calls it. It is declared here so that
// neither has to import the other.
type Tracer func(context.Context, Attempt) (_ context.Context, end func(outcome error))

// Attempt is what a span records.
type Attempt struct {
	Task          string
	RunID         int64 // zero for a task in memory
	Planned       time.Time
	Number        int
	Shard, Shards int    // zero unless a remote worker runs it
	TraceParent   string // the span that asked for the run, if any
}
