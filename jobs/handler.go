package jobs

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/node"
	"github.com/punctual/punctual/jobs/internal/postpone"
)

// Handler is the body of a job. It should return soon after ctx ends;
// [context.Cause] says why that was.
type Handler = func(ctx context.Context, run Run) error

// Handle makes this node take the jobs that name the handler and have no App.
// Jobs for which no node has a handler wait. It may be called during Run, and
// replaces a handler of the same name. It panics on a bad name or a nil handler.
func (s *Scheduler) Handle(name string, handler Handler) {
	name = strings.TrimSpace(name)
	if fault := cmp.Or(check.Name("name", name), check.Needs(handler == nil, "handler", "a function")); fault != nil {
		panic("jobs: Handle: " + fault.Error())
	}
	s.host().Register(name, func(ctx context.Context, a *node.Attempt) error { return handler(ctx, a.ForHandler()) })
}

// SetMessage sets the message that is recorded if the handler that was given ctx
// succeeds. A failure's message is its error.
func SetMessage(ctx context.Context, message string) { node.SetMessage(ctx, message) }

// Postpone is what a handler returns to be called again after d, as when a
// service has asked for a pause. The run waits in the store, as [Retrying], and
// uses up no attempt. Listeners hear Postponed, and the error handler nothing.
func Postpone(d time.Duration) error { return postpone.By(d) }
