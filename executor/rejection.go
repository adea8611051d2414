package executor

import (
	"context"
	"time"

	"github.com/punctual/punctual/internal/engine"
)

// A RejectionPolicy decides about a task that found the queue full. It runs on
// the goroutine that is scheduling the task, and may pass the rejection on to
// one of the policies below. If the task is not queued or run by the time it
// returns, its error is what the scheduling call returns; with nil, the call
// succeeds and the task's future completes with [ErrRejected].
//
// After shutdown no policy is asked.
type RejectionPolicy func(*Rejection) error

// Rejection is a task that found the queue full.
type Rejection overflow

func (r *Rejection) overflow() *engine.Overflow { return (*engine.Overflow)(r) }

// Task returns the task's name, else its function's name.
func (r *Rejection) Task() string { return r.overflow().Task().Name() }

// Planned returns when the task would first be due.
func (r *Rejection) Planned() time.Time { return (*Future)(r.overflow().Task().Entry).Next() }

// Wait is [Block] until ctx ends, and then refuses the task.
func (r *Rejection) Wait(ctx context.Context) error { return r.overflow().Wait(ctx) }

// Abort refuses the task with [ErrRejected].
func Abort(r *Rejection) error { return r.overflow().Full() }

// Block waits for room, first come first served, or for shutdown. It refuses a
// task instead if every worker of a fixed pool would be waiting.
func Block(r *Rejection) error { return r.Wait(context.Background()) }

// CallerRuns runs a one-shot that is already due outside the pool, and returns
// when it has. It refuses any other task.
func CallerRuns(r *Rejection) error { return r.overflow().RunNow() }

// DiscardOldest makes room by dropping the task at the head of the queue, the
// one that would run next. That task's future and the error handler get
// [ErrRejected].
func DiscardOldest(r *Rejection) error { return r.overflow().DiscardOldest() }
