package xxl_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs/internal/wire"
)

// A center whose database was replaced may use the IDs of runs that the worker holds.
func TestRunsWithOneIDAreToldApart(t *testing.T) {
	withRig(t, func(r *rig) {
		old, fresh := request(1, "sleep", "60000"), request(1, "echo", "new")
		old.Job, old.Time, fresh.Job, fresh.Time = "old", 1000, "payroll", 2000
		fresh.Block = wire.BlockCover
		require.NoError(r, r.send(old))
		require.NoError(r, r.send(fresh))
		require.Equal(r, []string{"1 200 param=new shard=0/1"}, r.center.outcomes())
		assert.Equal(r, fresh.AttemptKey(), r.center.received()[0].AttemptKey)

		neverSent := wire.AttemptKey{AttemptID: 1, Time: 3000}
		missing, err := r.client.Missing(r.Context(), []wire.AttemptKey{old.AttemptKey(), neverSent})
		require.NoError(r, err)
		assert.Equal(r, []wire.AttemptKey{neverSent}, missing)

		page, err := r.client.Log(r.Context(), old.AttemptKey(), 1)
		require.NoError(r, err)
		assert.Empty(r, page.Text)
		assert.False(r, page.End)

		require.NoError(r, r.client.Kill(r.Context(), wire.JobRequest{JobID: 1, AttemptID: 1, Time: fresh.Time}))
		time.Sleep(time.Minute)
		assert.Equal(r, "1 200 slept", r.center.outcomes()[1])
	})
}

func TestFolderOfTheFirstFormatOpensWhole(t *testing.T) {
	journal, err := os.ReadFile("testdata/journal-v1.jsonl")
	require.NoError(t, err)
	withRig(t, func(r *rig) {
		require.NoError(r, r.stop())
		sent := func(id int64) wire.RunRequest {
			run := request(id, "echo", "")
			run.Time = 1767225600000 + id
			return run
		}
		log := filepath.Join(r.config.Dir, "logs", "2026-01-01", "2.log")
		require.NoError(r, os.MkdirAll(filepath.Dir(log), 0o700))
		require.NoError(r, os.WriteFile(log, []byte("counting\n"), 0o600))
		require.NoError(r, os.Chtimes(log, time.Time{}, time.UnixMilli(sent(2).Time)))
		require.NoError(r, os.WriteFile(filepath.Join(r.config.Dir, "journal.jsonl"), journal, 0o600))

		r.start()
		for id := range int64(5) {
			require.NoError(r, r.send(sent(id+1)))
		}
		assert.Zero(r, r.echoes.Load(), "it knows all five")
		assert.Equal(r, []string{
			"2 200 12 rows", "3 500 the worker stopped", "4 500 the worker stopped abruptly before this run finished",
		}, r.center.outcomes())

		page, err := r.client.Log(r.Context(), sent(2).AttemptKey(), 1)
		require.NoError(r, err)
		assert.Equal(r, "counting\n", page.Text)
		page, err = r.client.Log(r.Context(), wire.AttemptKey{AttemptID: 2, Time: sent(2).Time + 60_000}, 1)
		require.NoError(r, err)
		assert.Empty(r, page.Text, "a later run with that ID has no log")
	})
}
