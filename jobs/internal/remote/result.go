package remote

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/logend"
	"github.com/punctual/punctual/jobs/internal/settle"
)

// Result is the outcome of an attempt that was handed off.
type Result struct {
	AttemptID int64
	Sent      time.Time             // if set, only for the attempt that was handed off in that millisecond
	Permit    func(app string) bool // if set, says whose attempts the result may count for; it must not block
	Worker    string                // if set, only while the attempt is this worker's

	// State is Succeeded, Failed, Canceled, Skipped or Interrupted. The last says
	// that the worker lost the attempt: as when a node dies, another starts, unless
	// the job runs at most once. After Cancel, a failure counts as Canceled.
	State     jobs.State
	Message   string
	LogEnd    string        // the attempt's log, of which the end is stored unless it has succeeded
	Permanent bool          // a failure that is not worth retrying
	Unstarted bool          // an interrupted attempt whose handler was never called
	Postpone  time.Duration // with Interrupted: the handler asks to be called again after this
	// InDoubt says that an interrupted attempt may still be running, or may have
	// finished. It counts as a failure, which an at-most-once job does not retry.
	InDoubt bool
}

// Complete stores results, on any node, and reports for each whether it counted:
// unknown, foreign and repeated ones do not. Concurrent calls share a transaction.
func (g *Gateway) Complete(ctx context.Context, results ...Result) ([]bool, error) {
	counted, steps := make([]bool, len(results)), make([]book.Step, len(results))
	for i, result := range results {
		if !slices.Contains([]jobs.State{jobs.Succeeded, jobs.Failed, jobs.Canceled, jobs.Skipped, jobs.Interrupted}, result.State) {
			return nil, check.Invalid(fmt.Sprintf("results[%d].state", i), "%.40q is not an outcome", result.State)
		}
		result.Message = check.Clip(result.Message, check.MaxMessage)
		result.LogEnd = logend.Of(result.LogEnd)
		steps[i] = book.Step{AttemptID: result.AttemptID, Apply: func(l *ledger.Ledger) { counted[i] = settle.Complete(l, result.AttemptID, result.Sent, result.judge) }}
	}
	if err := g.submit(ctx, steps); err != nil {
		return nil, err
	}
	return counted, nil
}

func (result Result) judge(r *ledger.Run, worker string) (o settle.Outcome, counts bool) {
	if result.Permit != nil && !result.Permit(r.App) || result.Worker != "" && result.Worker != worker {
		return o, false
	}
	o = settle.Outcome{
		State: result.State, Message: result.Message, LogEnd: result.LogEnd,
		Permanent: result.Permanent, Unstarted: result.Unstarted, Postpone: result.Postpone,
	}
	if result.State == jobs.Interrupted && result.InDoubt {
		o.State, o.Permanent = jobs.Failed, o.Permanent || r.LockedJob.Spec.AtMostOnce
	}
	return o, true
}
