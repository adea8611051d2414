package jobs

import (
	"context"
	"encoding/json"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/params"
)

// HandleJSON is [Scheduler.Handle] for a handler whose parameters are a T in JSON.
// Empty parameters give the zero T. Those that do not decode fail the run for
// good, with no call of the handler.
func HandleJSON[T any](s *Scheduler, name string, handler func(ctx context.Context, run Run, params T) error) {
	if handler == nil {
		panic("jobs: HandleJSON with a nil handler")
	}
	s.Handle(name, func(ctx context.Context, run Run) error {
		value, err := params.Decode[T](run.Params)
		if err != nil {
			return err
		}
		return handler(ctx, run, value)
	})
}

// Typed is the name of a job whose parameters are a T in JSON. It lets the compiler
// check that the requests and the handler agree.
//
//	const remind jobs.Typed[Reminder] = "remind"
type Typed[T any] string

// Request returns a request for the job, due now and with no key. It fails if
// the value cannot be written as JSON.
func (job Typed[T]) Request(value T) (Request, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return Request{}, check.Invalid("params", "%w", err)
	}
	return Request{Job: string(job), Params: string(text)}, nil
}

// Handle is [HandleJSON] for the handler that has the job's name.
func (job Typed[T]) Handle(s *Scheduler, handler func(ctx context.Context, run Run, params T) error) {
	HandleJSON(s, string(job), handler)
}
