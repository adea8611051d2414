package xxl

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/punctual/punctual/internal/seeded"
	"github.com/punctual/punctual/jobs/internal/wire"
)

// However restarts fall, each run is accepted once and delivered once.
func TestJournalAgainstAModel(t *testing.T) {
	path, logger := filepath.Join(t.TempDir(), "journal"), slog.New(slog.DiscardHandler)
	rapid.Check(t, func(t *rapid.T) {
		require.NoError(t, os.RemoveAll(path))
		j, err := openJournal(path, logger)
		require.NoError(t, err)
		defer func() { j.close() }()
		seen := map[int64]bool{}
		var running, undelivered []int64
		t.Repeat(map[string]func(*rapid.T){
			"accept": func(t *rapid.T) {
				id := rapid.Int64Range(1, 12).Draw(t, "id")
				isNew, err := j.accept(wire.AttemptKey{AttemptID: id})
				require.NoError(t, err)
				require.Equal(t, !seen[id], isNew)
				if seen[id] = true; isNew {
					running = append(running, id)
				}
			},
			"finish": func(t *rapid.T) {
				if len(running) > 0 {
					i := rapid.IntRange(0, len(running)-1).Draw(t, "which")
					j.finish(wire.Result{AttemptKey: wire.AttemptKey{AttemptID: running[i]}})
					undelivered, running = append(undelivered, running[i]), slices.Delete(running, i, i+1)
				}
			},
			"deliver": func(t *rapid.T) {
				batch := j.batch()
				batch = batch[:rapid.IntRange(0, len(batch)).Draw(t, "count")]
				j.acknowledge(batch)
				for _, result := range batch {
					undelivered = slices.DeleteFunc(undelivered, func(id int64) bool { return id == result.AttemptID })
				}
			},
			"restart": func(t *rapid.T) {
				j.close()
				j, err = openJournal(path, logger)
				require.NoError(t, err)
				undelivered, running = append(undelivered, running...), nil
			},
			"": func(t *rapid.T) {
				var offered []int64
				for _, result := range j.batch() {
					offered = append(offered, result.AttemptID)
				}
				require.ElementsMatch(t, undelivered, offered)
			},
		})
	})
}

func TestJournalStaysBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j, err := openJournal(path, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer j.close()
	batch := make([]wire.Result, 1000)
	for id := range 6 * maxRemembered {
		if batch[id%1000].AttemptID = int64(id); id%1000 == 999 {
			j.acknowledge(batch)
		}
	}
	require.Len(t, j.remembered, maxRemembered)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Less(t, info.Size(), int64(10<<20))
}
