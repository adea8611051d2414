package jobs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

func TestAFixedDelayGoesOnAfterItsRunEndedWhereTheJobCannotBeRead(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		// A zone that does not exist stands in for one that only some nodes know.
		renameZone := func(from, to string) {
			_, err := r.app.ExecContext(t.Context(), "UPDATE punctual_jobs SET spec = replace(spec, $1, $2)", from, to)
			require.NoError(t, err)
			_, err = r.app.ExecContext(t.Context(), "UPDATE punctual_schedules SET revision = revision / 2")
			require.NoError(t, err)
		}
		retried := job("retried", "fail", jobs.FixedDelay(time.Hour).In("Europe/Rome"))
		retried.Attempts, retried.Backoff = 2, jobs.Duration(time.Minute)
		r.put(retried)
		r.clock.Advance(time.Hour)
		r.stop()

		renameZone("Rome", "Atlantis")
		require.NoError(t, r.Cancel(t.Context(), r.runs("retried")[0].ID))
		renameZone("Atlantis", "Rome")

		r.restart()
		r.clock.Advance(0)
		assert.Equal(t, start.Add(2*time.Hour), r.get("retried").Next)
	})
}
