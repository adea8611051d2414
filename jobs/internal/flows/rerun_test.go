package flows_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/flows"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/ledgertest"
	"github.com/punctual/punctual/jobs/model"
)

// The join has the parents "near" and "far", and "far" has the parent "middle".
func TestASkippedJoinIsRerunOnlyWithItsInput(t *testing.T) {
	ledgertest.New(t,
		model.Job{Name: "root", Children: []string{"near", "middle"}},
		model.Job{Name: "near", Children: []string{"join"}},
		model.Job{Name: "middle", Children: []string{"far"}},
		model.Job{Name: "far", Children: []string{"join"}},
		model.Job{Name: "join", Join: true},
	).Update(func(l *ledger.Ledger, _ *ledger.Job) {
		var flow int64
		add := func(job string, state model.State) *ledger.Run {
			r := l.Runs.New(l.Jobs.Named(job), model.ByParent, l.Now)
			r.Flow = flow
			if state == model.Queued {
				l.Queue(r)
			} else {
				l.End(r, state, "")
			}
			l.Runs.Flush()
			return r
		}
		flow = add("root", model.Succeeded).ID
		add("near", model.Succeeded)
		middle := add("middle", model.Failed)
		skipped := add("join", model.Skipped)
		isRefused := func(format string, runID int64) {
			err := flows.CheckRerun(l.Tx, skipped.Run)
			assert.ErrorIs(t, err, check.ErrConflict)
			assert.ErrorContains(t, err, fmt.Sprintf(format, runID))
		}
		isRefused(`"middle", which failed: rerun run %d`, middle.ID)

		add("middle", model.Succeeded)
		far := add("far", model.Queued)
		isRefused(`waits for its parent "far" (run %d)`, far.ID)

		l.End(far, model.Succeeded, "")
		l.Runs.Flush()
		assert.NoError(t, flows.CheckRerun(l.Tx, skipped.Run))

		isRefused(`since given job "join" run %d`, add("join", model.Succeeded).ID)
	})
}
