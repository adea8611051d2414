package xxl_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/xxl"
)

func TestLogIsPagedWhileItGrows(t *testing.T) {
	withRig(t, func(r *rig) {
		r.worker.Handle("chatty", func(_ context.Context, run xxl.Run) error {
			run.Log.Debug("two\nlines" + strings.Repeat("x", 1<<20))
			time.Sleep(time.Second)
			for i := range 10_000 {
				run.Log.Info("row", "number", i)
			}
			return nil
		})
		r.run(1, "chatty", "")
		page, err := r.client.Log(r.Context(), wire.AttemptKey{AttemptID: 1}, 1)
		require.NoError(r, err)
		assert.Equal(r, 1, page.To)
		assert.False(r, page.End)
		assert.Contains(r, page.Text, "[line cut")

		time.Sleep(time.Second)
		synctest.Wait()
		rows, pages := 0, 0
		for ; !page.End; pages++ {
			page, err = r.client.Log(r.Context(), wire.AttemptKey{AttemptID: 1}, page.To+1)
			require.NoError(r, err)
			assert.Contains(r, strings.SplitAfter(page.Text, "\n")[0], fmt.Sprintf("number=%d\n", rows))
			rows += strings.Count(page.Text, "msg=row")
		}
		assert.Equal(r, 10_000, rows)
		assert.Greater(r, pages, 1)
	})
}

func TestOldLogsAreRemoved(t *testing.T) {
	withRig(t, func(r *rig) {
		r.run(1, "echo", "")
		r.run(2, "echo", "")
		day := filepath.Join(r.config.Dir, "logs", "1970-01-01")
		for name, age := range map[string]int{"1-0.log": -31, "2-0.log": -29} {
			require.NoError(r, os.Chtimes(filepath.Join(day, name), time.Time{}, time.Now().AddDate(0, 0, age)))
		}
		time.Sleep(time.Hour + time.Second)
		assert.NoFileExists(r, filepath.Join(day, "1-0.log"))
		assert.FileExists(r, filepath.Join(day, "2-0.log"))
	})
}
