package jobs_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestAStoredIntervalIsPreviewedFromWhereItIs(t *testing.T) {
	t.Parallel()
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "jobs.db"))
	require.NoError(t, err)
	defer store.Close()
	put := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	clock := fakeclock.New(put)
	s, hourly := jobs.NewScheduler(store, jobs.WithClock(clock)), jobs.Every(time.Hour)
	require.NoError(t, s.Put(t.Context(), jobs.Job{Name: "stored", Handler: "h", Triggers: []jobs.Trigger{hourly}}))
	clock.Advance(20 * time.Minute)

	described, err := hourly.Describe()
	require.NoError(t, err)
	for job, next := range map[string]time.Duration{"stored": time.Hour, "absent": 80 * time.Minute} {
		preview, err := s.PreviewIn(t.Context(), job, hourly, 1)
		require.NoError(t, err)
		assert.Equal(t, jobs.Preview{Description: described, Times: []time.Time{put.Add(next)}}, preview, job)
	}
	_, err = jobs.Cron("61 * * * *").Describe()
	assert.ErrorIs(t, err, jobs.ErrInvalid)
}
