package center

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/postpone"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	maxCallback   = 32 << 20 // a Java worker of release 2.x puts all of its results in one call
	resultsAtOnce = 1000
)

// callback stores a worker's results as it reads them. It also acknowledges those that
// are unknown, repeated or another app's, or the worker would send them for ever.
func (c *Center) callback(ctx context.Context, in call) error {
	var results []remote.Result
	var storeErr error
	logsBy := time.Now().Add(fetchLogsWithin)
	store := func() error {
		c.fetchLogEnds(ctx, results, logsBy)
		var counted []bool
		counted, storeErr = c.gateway.Complete(ctx, results...)
		for i := range counted {
			if !counted[i] {
				c.complaints.add("ignored a result that matches no open attempt: it is late, repeated or from before a restore",
					in.host(), "from", in.host(), "attempt", results[i].AttemptID, "sent", results[i].Sent, "state", results[i].State)
			}
		}
		results = nil
		return storeErr
	}
	err := wire.ReadResults(wire.Body(in.w, in.r, maxCallback), func(sent wire.Result) error {
		if sent.Code == 0 { // xxl-job's "no outcome yet"
			return nil
		}
		result := resultOf(sent)
		result.Permit = in.permit
		if sent.Reason == wire.ReasonKilledByStop {
			var held bool
			if held, storeErr = c.holdIfEarly(ctx, result); held || storeErr != nil {
				return storeErr
			}
		}
		results = append(results, result)
		if len(results) < resultsAtOnce {
			return nil
		}
		return store()
	})
	switch {
	case storeErr != nil:
		return storeErr
	case err != nil:
		return invalid("request", err.Error())
	}
	return store()
}

// mayCountFor reports whether result is of the present hand-off of an open attempt, and
// from a worker of its app.
func mayCountFor(result remote.Result, attempt jobs.Attempt) bool {
	sameHandOff := result.Sent.IsZero() || result.Sent.UnixMilli() == attempt.Started.UnixMilli()
	return attempt.State == jobs.Running && sameHandOff && (result.Permit == nil || result.Permit(attempt.App))
}

func resultOf(sent wire.Result) remote.Result {
	r := remote.Result{AttemptID: sent.AttemptID, State: jobs.Failed, Message: sent.Message, LogEnd: sent.LogEnd}
	if sent.Time != 0 {
		r.Sent = time.UnixMilli(sent.Time)
	}
	switch {
	case sent.Code == wire.CodeSuccess:
		r.State = jobs.Succeeded
	case sent.Code == wire.CodeTimeout:
		r.Message = cmp.Or(sent.Message, "timed out")
	case sent.Reason == wire.ReasonCovered:
		r.State = jobs.Canceled // a retry would kill the run that replaced it
	case sent.Reason == wire.ReasonStopped || sent.Unstarted:
		r.State, r.Unstarted = jobs.Interrupted, sent.Unstarted
	case sent.Reason == wire.ReasonMayHaveFinished || sent.Reason == wire.ReasonKilledByStop:
		r.State, r.InDoubt = jobs.Interrupted, true
	case sent.Reason == wire.ReasonPostponed:
		const longest = int64(200 * 365 * 24 * time.Hour / time.Millisecond) // so that converting to a Duration cannot overflow
		r.State = jobs.Interrupted
		r.Postpone, _ = postpone.Wait(postpone.By(time.Duration(min(max(sent.PostponeMillis, 0), longest)) * time.Millisecond))
	default:
		r.Message = cmp.Or(sent.Message, fmt.Sprintf("the worker reported code %d", sent.Code))
		r.Permanent = sent.Reason == wire.ReasonPermanent
	}
	return r
}
