package center_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/xxl"
)

func (r *rig) log(attemptID int64, from int) center.LogPage {
	r.Helper()
	page, err := r.center.Log(r.ctx, attemptID, from)
	require.NoError(r, err)
	return page
}

func javaLog(lines int, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"code": 200, "content": wire.LogPage{From: 1, To: lines, Text: text}})
	}
}

func logsThenFails(_ context.Context, run xxl.Run) error {
	for i := range 1000 {
		run.Print(fmt.Sprintf("line %d of attempt %d <br> \x00\xff", i, run.Attempt))
	}
	return errors.New("the ledger is closed")
}

func TestLogEndOutlivesAGoWorker(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		stop := r.startGoWorker("a:1", logsThenFails)
		r.put(jobs.Job{Attempts: 2, Backoff: jobs.Duration(time.Second)})
		id := r.fire("job")
		r.pass(2 * time.Second)
		whole := r.log(id, 1)
		assert.False(r, whole.EndOnly)
		assert.Len(r, whole.Lines, 1001)

		stop()
		attempts, err := r.scheduler.Attempts(r.ctx, id)
		require.NoError(r, err)
		require.Len(r, attempts, 2)
		for _, attempt := range attempts {
			end := r.log(attempt.ID, 1)
			assert.True(r, end.EndOnly && end.Done)
			text := strings.Join(end.Lines, "\n")
			assert.InDelta(r, 16<<10, len(text), 3)
			assert.Contains(r, text, fmt.Sprintf("\nline 999 of attempt %d <br>", attempt.Number))
			assert.Contains(r, end.Lines[len(end.Lines)-1], "the ledger is closed")
		}
		assert.True(r, r.log(id, 500).EndOnly, "for a reader whose worker left in the middle")

		r.startGoWorker("a:1", logsThenFails)
		assert.True(r, r.log(id, 1).EndOnly, "a new worker at the address has an empty folder")
	})
}

func TestEveryFailureOfABurstHasItsLogEnd(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		const count = 100 // more than fit in one call
		stop := r.startGoWorker("a:1", func(_ context.Context, run xxl.Run) error {
			run.Print(strings.Repeat("x", 20<<10))
			time.Sleep(time.Second)
			return errors.New("failed " + run.Job)
		})
		ids := map[string]int64{}
		for i := range count {
			name := fmt.Sprint("job-", i)
			r.put(jobs.Job{Name: name})
			run, err := r.scheduler.RunNow(r.ctx, name)
			require.NoError(r, err)
			ids[name] = run.ID
		}
		r.pass(2 * time.Second)
		stop()
		for name, id := range ids {
			lines := r.log(id, 1).Lines
			assert.Contains(r, lines[len(lines)-1], `"failed `+name+`"`)
		}
	})
}

func TestLogEndOutlivesAJavaWorker(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		java := r.startJava("a:1")
		java.on("log", javaLog(2, "started<br>param: 1\nIllegalStateException\n"))
		r.put(jobs.Job{})
		failed := r.fire("job")
		r.report(token, failed, 500, "")
		java.on("log", func(http.ResponseWriter, *http.Request) { r.Error("a success's log was asked for") })
		succeeded := r.fire("job")
		r.report(token, succeeded, 200, "")

		want := center.LogPage{Lines: []string{"started", "param: 1", "IllegalStateException"}, Next: 1, Done: true, EndOnly: true}
		java.on("log", javaLog(0, "readLog fail, logFile not exists"))
		assert.Equal(r, want, r.log(failed, 1))

		java.on("log", hang)
		impatient, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		page, err := r.center.Log(impatient, failed, 1)
		require.NoError(r, err)
		assert.Equal(r, want, page)

		java.kill()
		assert.Equal(r, want, r.log(failed, 1))
		_, err = r.center.Log(r.ctx, succeeded, 1)
		assert.ErrorIs(r, err, center.ErrWorker)
	})
}

func TestResultIsStoredInTimeThoughItsLogNeverComes(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startJava("a:1").on("log", hang)
		r.put(jobs.Job{})
		id, began := r.fire("job"), time.Now()
		assert.Equal(r, 200, r.report(token, id, 500, "broken").Code)
		assert.Less(r, time.Since(began), 2*time.Second, "a Java worker waits for 3 s")
		r.requireRun(id, jobs.Failed, "broken")
	})
}
