package xxl

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/jobs/internal/params"
	"github.com/punctual/punctual/jobs/internal/postpone"
)

// A Handler does the work of one attempt, which an error or a panic fails. Its context
// ends on a timeout or a kill, and [context.Cause] says which. The attempt has then
// timed out or been killed even if the handler returns nil, unlike in package jobs.
type Handler func(ctx context.Context, run Run) error

// HandleJSON is [Worker.Handle] for a handler whose parameters are a T in JSON, as
// jobs.Typed writes them. Empty parameters give the zero T. Those that do not
// decode fail the run for good, with no call of the handler.
func HandleJSON[T any](w *Worker, name string, handler func(ctx context.Context, run Run, params T) error) {
	if handler == nil {
		panic("xxl: HandleJSON with a nil handler")
	}
	w.Handle(name, func(ctx context.Context, run Run) error {
		value, err := params.Decode[T](run.Params)
		if err != nil {
			return err
		}
		return handler(ctx, run, value)
	})
}

// Postpone is what a handler returns to be called again after d, on any worker. It
// uses up no attempt. It is the same as jobs.Postpone; an xxl-job center takes it
// for a failure.
func Postpone(d time.Duration) error { return postpone.By(d) }

// Why a handler's context ended.
var (
	ErrTimeout  = errors.New("timed out")
	ErrKilled   = errors.New("killed by the center")
	ErrReplaced = errors.New("replaced by a newer run")
	ErrStopped  = errors.New("the worker stopped")
)

// Run is one attempt at a job.
type Run struct {
	// ID is this attempt's; xxl-job calls it logId. RunID is the same for all attempts
	// and shards of a run, so it suits an idempotency key. Package jobs calls it Run.ID.
	// From an xxl-job center, the two are equal.
	ID, RunID int64
	Parent    int64     // the RunID of the run whose success started this one, or 0
	Key       string    // of the request, if the run is one
	Tenant    string    // whose request it is; empty for other runs
	JobID     int       // the center's number for the job
	Job       string    // the job's name; empty from an xxl-job center
	Planned   time.Time // the time that the work is for; from an xxl-job center, when it was sent
	Attempt   int       // counts from 1; 0 from an xxl-job center
	Params    string
	Shard     int // counts from 0
	Shards    int // 1 unless the job is sharded

	// TraceParent names the span that asked for the run, if the scheduler that took the
	// request has jobs.WithTraceParent. It is in the form of the W3C header of that name.
	TraceParent string

	// Log writes to this attempt's own log, which the center's console shows.
	Log *slog.Logger

	lines   io.Writer // what Log writes to
	message *atomic.Pointer[string]
}

// Print adds a line to the run's log as it is, with no time, level or quotes.
// It suits the output of another program.
func (r Run) Print(line string) {
	if r.lines != nil { // nil in a Run that a test made
		_, _ = io.WriteString(r.lines, line+"\n") // the log reports its own troubles
	}
}

// SetMessage sets the text that the center shows for a successful run, such as
// "12 rows". A failed run shows its error.
func (r Run) SetMessage(message string) {
	if r.message != nil { // nil in a Run that a test made
		r.message.Store(&message)
	}
}
