package settle_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/ledgertest"
	"github.com/punctual/punctual/jobs/internal/settle"
	"github.com/punctual/punctual/jobs/model"
)

func TestWhatFollowsAnAttempt(t *testing.T) {
	const succeeded, failed, canceled, retrying = model.Succeeded, model.Failed, model.Canceled, model.Retrying
	outcomes := [5]settle.Outcome{
		{State: succeeded},
		{State: failed},
		{State: failed, Permanent: true},
		{State: failed, Postpone: time.Minute},
		{State: model.Interrupted},
	}
	cases := map[string]struct {
		prepare func(*ledger.Run)
		want    [5]model.State // after each of the outcomes
	}{
		"plain":             {func(*ledger.Run) {}, [5]model.State{succeeded, retrying, failed, retrying, retrying}},
		"last attempt":      {func(r *ledger.Run) { r.Retries = 1 }, [5]model.State{succeeded, failed, failed, retrying, retrying}},
		"canceling":         {func(r *ledger.Run) { r.Canceling = true }, [5]model.State{succeeded, canceled, canceled, canceled, canceled}},
		"withdrawn":         {func(r *ledger.Run) { r.Superseded = "withdrawn" }, [5]model.State{succeeded, canceled, failed, canceled, canceled}},
		"committed":         {func(r *ledger.Run) { r.Committed = true }, [5]model.State{succeeded, succeeded, succeeded, succeeded, succeeded}},
		"often interrupted": {func(r *ledger.Run) { r.Interruptions = 24 }, [5]model.State{succeeded, retrying, failed, retrying, failed}},
		"at most once":      {func(r *ledger.Run) { r.LockedJob.Spec.AtMostOnce = true }, [5]model.State{succeeded, retrying, failed, retrying, failed}},
		"deleted":           {func(r *ledger.Run) { r.LockedJob.Row.Deleted = true }, [5]model.State{succeeded, failed, failed, canceled, canceled}},
	}
	ledgertest.New(t, model.Job{Name: "mail", Attempts: 2}).Update(func(l *ledger.Ledger, j *ledger.Job) {
		stored := j.Definition
		for name, c := range cases {
			for i, outcome := range outcomes {
				j.Definition = new(*stored)
				r := ledgertest.StartRequest(l, j, "", "")
				c.prepare(r)
				settle.Finish(l, new(*r.Run), l.Now, outcome, false)
				assert.Equal(t, c.want[i], r.State, "%s, after %+v", name, outcome)
			}
		}
		j.Definition = stored
	})
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	job := model.Job{Name: "mail", Attempts: 10, Backoff: model.Duration(time.Minute), MaxBackoff: model.Duration(5 * time.Minute)}
	ledgertest.New(t, job).Update(func(l *ledger.Ledger, j *ledger.Job) {
		r := ledgertest.StartRequest(l, j, "", "")
		for _, minutes := range []time.Duration{1, 2, 4, 5, 5} {
			settle.Attempt(l, r, settle.Outcome{State: model.Failed})
			wait := minutes * time.Minute
			assert.WithinRange(t, r.AttemptDue, l.Now.Add(wait), l.Now.Add(wait+wait/5))
			l.Start(r, "node")
		}
	})
}

func TestAnOutcomeCountsOnlyForThePresentClaim(t *testing.T) {
	ledgertest.New(t, model.Job{Name: "mail"}).Update(func(l *ledger.Ledger, j *ledger.Job) {
		r := ledgertest.StartRequest(l, j, "", "")
		lost := new(*r.Run)
		settle.Abandon(l, r.ID, "another node", settle.Outcome{State: model.Interrupted})
		assert.Equal(t, model.Running, r.State)

		settle.Abandon(l, r.ID, r.Owner, settle.Outcome{State: model.Interrupted})
		l.Start(r, "successor")
		settle.Finish(l, lost, l.Now, settle.Outcome{State: model.Succeeded}, false)
		assert.Equal(t, model.Running, r.State)
		assert.Equal(t, 2, r.Attempt)
	})
}
