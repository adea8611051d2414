package center_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

// replaceDatabase restarts the center on another file.
func (r *rig) replaceDatabase(db string) {
	r.stop()
	r.pass(time.Second)
	r.db = db
	r.openStore()
	r.node = r.startCenter("center:1")
}

func TestResultFromAnotherDatabaseSettlesNothing(t *testing.T) {
	t.Parallel()
	onBothKinds(t, func(r *rig, work *tally, start func(string)) {
		start("a:1")
		r.put(jobs.Job{Name: "old", Params: "40s"})
		r.fire("old")
		r.replaceDatabase(filepath.Join(r.TempDir(), "fresh.db"))
		r.put(jobs.Job{Name: "payroll", Params: "30s"})
		id := r.fire("payroll")
		r.pass(39 * time.Second) // the old run has reported
		assert.True(r, r.run(id).State.Open() || work.totals().finished == 2)
		r.pass(35 * time.Second)
		r.requireRun(id, jobs.Succeeded, "")
		assert.Equal(r, 2, work.totals().finished)
	})
}

// A run that was waiting in the backup starts again under the ID that it had.
func TestResultSettlesOnlyTheHandOffThatItIsOf(t *testing.T) {
	t.Parallel()
	onBothKinds(t, func(r *rig, work *tally, start func(string)) {
		r.put(jobs.Job{Params: "40s"})
		id, backup := r.fire("job"), filepath.Join(r.TempDir(), "backup.db")
		require.NoError(r, sqlstore.Backup(r.ctx, r.db, backup))
		start("a:1")
		r.pass(time.Second)
		r.replaceDatabase(backup)
		r.pass(50 * time.Second)
		assert.Equal(r, 1, work.totals().finished)
		r.requireRun(id, jobs.Running, "")
		r.pass(35 * time.Second)
		r.requireRun(id, jobs.Succeeded, "")
		assert.Equal(r, totals{2, 2, 1}, work.totals())
	})
}

func TestAtMostOnceRunThatAwaitedAWorkerInTheBackupIsNotSentAgain(t *testing.T) {
	t.Parallel()
	onBothKinds(t, func(r *rig, work *tally, start func(string)) {
		r.put(jobs.Job{Params: "1s", AtMostOnce: true})
		id, backup := r.fire("job"), filepath.Join(r.TempDir(), "backup.db")
		require.NoError(r, sqlstore.Backup(r.ctx, r.db, backup))
		start("a:1")
		r.pass(3 * time.Second)
		r.requireRun(id, jobs.Succeeded, "")
		r.replaceDatabase(backup)
		r.pass(35 * time.Second)
		r.requireRun(id, jobs.Missed, "the database was restored")
		assert.Equal(r, 1, work.totals().begun)
	})
}
