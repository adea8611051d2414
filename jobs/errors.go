package jobs

import (
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/check"
)

// Errors to test for with [errors.Is]. The errors that wrap them can be shown
// to a user as they are.
var (
	ErrInvalid   = check.ErrInvalid // every *FieldError is one
	ErrNotFound  = check.ErrNotFound
	ErrConflict  = check.ErrConflict  // changed by someone else, already there, or still in use
	ErrEnded     = check.ErrEnded     // the run or attempt has its outcome, or has passed to another node; the same as facade.ErrEnded
	ErrQueueFull = check.ErrQueueFull // the job has 10,000 runs or 50 million requests waiting
	ErrOverlap   = facade.ErrOverlap  // why a run was skipped; the same as facade.ErrOverlap
	ErrPaused    = facade.ErrPaused   // why a run was skipped; the same as facade.ErrPaused
	ErrCanceled  = check.ErrCanceled  // a handler's [context.Cause] after Cancel or ReplaceOverlap; the same as executor.ErrCanceled
	ErrLeaseLost = check.ErrLeaseLost // a handler's [context.Cause] when another node may take its run
)

// Limits on what a caller passes in, past which a call is refused. The manual lists the others.
const (
	MaxName        = check.MaxName        // 200 bytes in the name of a job, group, handler, app or calendar
	MaxDescription = check.MaxDescription // 2,000 bytes
	MaxParams      = check.MaxParams      // 64 KiB
	MaxAttempts    = check.MaxAttempts    // 1,000 of one run
	MaxChannels    = check.MaxChannels    // 20 of one job
	MaxTenant      = check.MaxTenant      // 200 bytes in the tenant of a request
	MaxKey         = check.MaxKey         // 500 bytes in the key of a request
	MaxEnqueue     = check.MaxEnqueue     // 100,000 requests in one call
	MaxPage        = check.MaxPage        // 1,000 results of one query; a greater limit means this one
	DefaultPage    = check.DefaultPage    // 50: what a limit of zero means
)

// FieldError says which value was refused, and why. Its Field names the value as in
// JSON, such as "triggers[1].cron", its Problem is the reason, and its Job names the job
// that the value is part of, if any. It is an [ErrInvalid], and unwraps to the error
// behind the problem, such as cron.ErrAmbiguous.
type FieldError = check.FieldError
