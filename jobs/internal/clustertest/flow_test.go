//go:build unix

package clustertest

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

// The parents of each join end at the same moment on different nodes, some of
// which are killed meanwhile.
func TestBackfilledFlowsThroughKills(t *testing.T) {
	for name, target := range map[string]func(*testing.T) string{
		"postgres": func(t *testing.T) string { return pgtest.URL(t) },
		"sqlite":   func(t *testing.T) string { return filepath.Join(t.TempDir(), "jobs.db") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const nights = 40
			c := newCluster(t, target(t))
			for _, name := range []string{"a", "b", "c"} {
				c.start(name, shortLease)
			}
			root := jobs.Job{Name: "root", Handler: "sleep", Params: "20ms", Triggers: []jobs.Trigger{jobs.Every(24 * time.Hour)}}
			list := []jobs.Job{{Name: "report", Handler: "sleep", Join: true}}
			for i := range 3 {
				part := jobs.Job{Name: fmt.Sprint("part", i), Handler: "sleep", Params: "300ms", Overlap: jobs.AllowOverlap, Children: []string{"report"}}
				root.Children, list = append(root.Children, part.Name), append(list, part)
			}
			require.NoError(t, c.Put(ctx, append(list, root)...))
			now := time.Now()
			count, err := c.Backfill(ctx, "root", now.Add(-nights*24*time.Hour), now)
			require.NoError(t, err)
			require.Equal(t, nights, count)
			c.signal(c.awaitLine("start part"), syscall.SIGKILL)
			c.start("d", shortLease)
			c.signal(c.awaitLine("start report"), syscall.SIGKILL)

			c.await("every flow to end", func() bool {
				counts, err := c.Counts(ctx, nil)
				return err == nil && counts.Running+counts.Queued == 0
			})
			reports, err := c.Runs(ctx, jobs.RunQuery{Job: "report"})
			require.NoError(t, err)
			require.Len(t, reports.Runs, nights)
			for _, report := range reports.Runs {
				flow, err := c.Flow(ctx, report.ID)
				require.NoError(t, err)
				require.Len(t, flow, 5)
				for _, run := range flow {
					assert.Equal(t, []any{jobs.Succeeded, report.Planned}, []any{run.State, run.Planned})
					assert.False(t, run.ID != report.ID && run.Ended.After(report.Started), "the join began before %s ended", run.Job)
				}
			}
		})
	}
}
