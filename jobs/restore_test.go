package jobs_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// A backUp copies a database, and returns what puts the copy back and gives its address.
type backUp func(t *testing.T, target string) (restore func() string)

func withRestore(newTarget func(*testing.T) string) backUp {
	return func(t *testing.T, target string) func() string {
		file := filepath.Join(t.TempDir(), "copy")
		require.NoError(t, sqlstore.Backup(ctx, target, file))
		return func() string {
			restored := newTarget(t)
			_, err := sqlstore.Restore(ctx, restored, file)
			require.NoError(t, err)
			return restored
		}
	}
}

func backupUsedAsItIs(t *testing.T, target string) func() string {
	file := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, sqlstore.Backup(ctx, target, file))
	return func() string { return file }
}

func dumpReadBackInPlace(t *testing.T, target string) func() string {
	restore := pgtest.Dump(t, target)
	return func() string { restore(); return target }
}

// onEveryRestore runs test for each way to restore. The rig's clock starts a day ago,
// since opening a store goes by the real one.
func onEveryRestore(t *testing.T, test func(t *testing.T, r *rig, backUp func() (restore func()))) {
	t.Parallel()
	file := func(t *testing.T) string { return filepath.Join(t.TempDir(), "jobs.db") }
	server := func(t *testing.T) string { return pgtest.URL(t) }
	for name, way := range map[string]struct {
		newTarget func(*testing.T) string
		backUp    backUp
	}{
		"sqlite":           {file, withRestore(file)},
		"sqlite by hand":   {file, backupUsedAsItIs},
		"postgres":         {server, withRestore(server)},
		"postgres by hand": {server, dumpReadBackInPlace},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, way.newTarget(t))
			r.clock = fakeclock.New(time.Now().UTC().Add(-day).Truncate(time.Hour))
			r.restart()
			test(t, r, func() func() {
				restore := way.backUp(t, r.target)
				return func() {
					r.stop()
					r.target = restore()
					r.store = openStore(t, r.target)
					r.restart()
					r.clock.Advance(0)
				}
			})
		})
	}
}

func (r *rig) callsByJob() map[string]int {
	calls := map[string]int{}
	for _, run := range r.called() {
		calls[run.Job]++
	}
	return calls
}

func (r *rig) expectMissedByRestore(name string) jobs.Run {
	r.t.Helper()
	runs := r.runs(name)
	require.NotEmpty(r.t, runs, name)
	assert.Equal(r.t, jobs.Missed, runs[0].State, name)
	assert.Contains(r.t, runs[0].Message, "the database was restored", name)
	return runs[0]
}

func atMostOnce(job jobs.Job) jobs.Job {
	job.AtMostOnce = true
	return job
}

func TestRestoreRepeatsNoTimeOfAnAtMostOnceJob(t *testing.T) {
	onEveryRestore(t, func(t *testing.T, r *rig, backUp func() func()) {
		all := atMostOnce(job("all", "ok", hourly...))
		all.Missed = jobs.RunAllMissed
		r.put(all, atMostOnce(job("latest", "ok", hourly...)), job("repeatable", "ok", hourly...),
			atMostOnce(job("one-shot", "ok", jobs.At(r.clock.Now().Add(time.Hour)))))
		restore := backUp()
		r.clock.Advance(2*time.Hour + 6*time.Minute)
		restore()
		assert.Equal(t, map[string]int{"all": 2, "latest": 2, "one-shot": 1, "repeatable": 3}, r.callsByJob())
		assert.Equal(t, 2, r.expectMissedByRestore("all").Count)
		assert.Equal(t, 2, r.expectMissedByRestore("latest").Count)
		assert.Equal(t, 1, r.expectMissedByRestore("one-shot").Count)

		r.clock.Advance(time.Hour)
		r.stop()
		r.store = openStore(t, r.target)
		r.down(time.Hour) // a plain restart is no restore
		assert.Equal(t, map[string]int{"all": 4, "latest": 4, "one-shot": 1, "repeatable": 5}, r.callsByJob())
	})
}

func TestRestoreRepeatsNoWaitingWorkOfAnAtMostOnceJob(t *testing.T) {
	onEveryRestore(t, func(t *testing.T, r *rig, backUp func() func()) {
		retried := atMostOnce(job("retried", "fail"))
		retried.Attempts, retried.Backoff = 2, jobs.Duration(time.Minute)
		parent := job("parent", "ok", jobs.At(r.clock.Now().Add(time.Minute)))
		parent.Children = []string{"middle"}
		r.put(retried, parent, step("middle", "ok", "", "child"), atMostOnce(job("child", "ok")),
			atMostOnce(job("request", "ok")), atMostOnce(job("later", "ok")), atMostOnce(job("queued", "ok")))
		r.runNow("retried")
		r.stop()
		_, err := r.RunNow(ctx, "queued")
		require.NoError(t, err)
		r.enqueue(jobs.Request{Job: "request", Key: "k", Tenant: "acme"}, jobs.Request{Job: "later", At: r.clock.Now().Add(time.Hour)})
		restore := backUp()
		r.restart()
		r.clock.Advance(10 * time.Minute)

		restore()
		assert.Equal(t, map[string]int{"retried": 2, "request": 1, "queued": 1, "child": 1, "parent": 2, "middle": 2}, r.callsByJob())
		r.expectMissedByRestore("child")
		for _, name := range []string{"retried", "request", "queued"} {
			r.rerun(r.expectMissedByRestore(name).ID)
		}
		r.rerun(r.runs("middle")[0].ID)
		r.enqueue(jobs.Request{Job: "request", Key: "k", At: r.clock.Now().Add(-time.Minute)})
		r.clock.Advance(time.Hour)
		assert.Equal(t, map[string]int{"retried": 4, "request": 3, "queued": 2, "child": 2, "parent": 2, "middle": 3, "later": 1}, r.callsByJob())
	})
}

func TestWorkAddedToACopyBeforeANodeStartsIsRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.clock = fakeclock.New(time.Now().Add(-time.Hour))
		r.restart()
		r.put(atMostOnce(job("old", "ok")), atMostOnce(job("new", "ok")))
		r.stop()
		r.enqueue(jobs.Request{Job: "old"})
		_, err := r.app.ExecContext(ctx, "UPDATE punctual_records SET value = '' WHERE namespace = 'store' AND name = 'home'") // as the manual says
		require.NoError(t, err)

		r.store = openStore(t, r.target)
		r.clock.Advance(2 * time.Hour)
		r.enqueue(jobs.Request{Job: "new"})
		r.down(time.Minute)
		assert.Equal(t, map[string]int{"new": 1}, r.callsByJob())
		r.expectMissedByRestore("old")
	})
}

func TestRestoreSendsNoRunAgainThatWasClaimedInTheCopy(t *testing.T) {
	onEveryRestore(t, func(t *testing.T, r *rig, backUp func() func()) {
		claimed, copied := make(chan struct{}), make(chan struct{})
		remote.For(r.Scheduler).Handle(func(ctx context.Context, d *remote.Dispatch) error {
			close(claimed)
			<-copied
			return handOff(ctx, d)
		})
		r.put(jobs.Job{Name: "pay", App: "a", Handler: "x", AtMostOnce: true})
		run, err := r.RunNow(ctx, "pay")
		require.NoError(t, err)
		<-claimed
		restore := backUp()
		close(copied)
		r.clock.Advance(time.Minute)

		restore()
		require.NoError(t, storage.Of(r.store).Write(ctx, func(tx storage.Tx) error { // as if the old lease had run out
			for _, row := range tx.Nodes() {
				if row.ID == tx.Runs([]int64{run.ID})[0].Owner {
					tx.DeclareDead(row.Expires.Add(1))
				}
			}
			return nil
		}))
		require.Eventually(t, func() bool { return r.getRun(run.ID).State != jobs.Running }, 30*time.Second, 10*time.Millisecond)
		assert.Equal(t, jobs.Failed, r.getRun(run.ID).State)
	})
}
