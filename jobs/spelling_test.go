package jobs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/cron"
)

func TestTriggersAsPeopleTypeThem(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var days jobs.Duration
		require.NoError(t, days.UnmarshalText([]byte("2d")))
		r.put(
			job("off", "ok", jobs.Cron("-")),
			job("days", "ok", jobs.Trigger{Every: days}),
			job("offset", "ok", jobs.Cron("CRON_TZ=UTC+08:00 0 9 * * *").In("gmt+8")),
			job("robfig", "ok", jobs.Trigger{Cron: "0 0 */2 * MON", Dialect: "Robfig"}),
		)
		r.clock.Advance(2 * day)
		r.expect("off")
		r.expect("days", "48h succeeded")
		r.expect("offset", "1h succeeded", "25h succeeded")
		r.expect("robfig", "24h succeeded")

		assert.Equal(t, "triggers[0].zone", fieldOf(t, r.Put(ctx, job("local", "ok", jobs.Cron("@daily").In("local")))))
		err := r.Put(ctx, job("ambiguous", "ok", jobs.Cron("0 0 9 ? * 2")))
		assert.ErrorIs(t, err, cron.ErrAmbiguous)
		assert.ErrorContains(t, err, "set the trigger's dialect")
		assert.NotContains(t, err.Error(), "WithDialect")
	})
}
