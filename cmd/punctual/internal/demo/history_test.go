package demo

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

func TestTheHistoryFillsADayAndLeavesOneJobFailing(t *testing.T) {
	database := filepath.Join(t.TempDir(), databaseFile)
	require.NoError(t, makeHistory(t.Context(), database))
	store, err := sqlstore.Open(t.Context(), database)
	require.NoError(t, err)
	defer store.Close()
	scheduler := jobs.NewScheduler(store)

	hours, err := scheduler.Stats(t.Context(), jobs.StatsQuery{})
	require.NoError(t, err)
	for _, hour := range hours[1 : len(hours)-1] { // the day starts and ends within an hour
		assert.Positive(t, hour.Succeeded, hour.Start)
	}
	failing, err := scheduler.Failing(t.Context(), nil, 0)
	require.NoError(t, err)
	require.Len(t, failing, 1)
	assert.Equal(t, ratesJob, failing[0].Name)
}
