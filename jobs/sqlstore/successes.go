package sqlstore

import (
	"fmt"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// CommitRun checks at once that the attempt is the run's present one. On SQLite that holds
// until the commit, as the caller has the whole file. On PostgreSQL a trigger checks again.
func (d database) CommitRun(exec storage.Exec, claimed *storage.Run) (bool, error) {
	f := d.callerFilter().and("id = %s AND attempt = %s AND attempt_at = %s AND owner = %s",
		claimed.ID, int64(claimed.Attempt), claimed.AttemptAt, claimed.Owner)
	query := fmt.Sprintf(`INSERT INTO %spunctual_successes (run_id, attempt, attempt_at, owner)
		SELECT id, attempt, attempt_at, owner FROM %[1]spunctual_open_runs%s ON CONFLICT DO NOTHING`, d.schema, f.where())
	return d.execForCaller(exec, query, f.args)
}

func (t *session) CommittedRuns(ids []int64) map[int64]bool {
	committed := map[int64]bool{}
	f := t.filter().in("run_id", ids)
	for _, id := range t.numbers("SELECT run_id FROM punctual_successes"+f.where(), f.args...) {
		committed[id] = true
	}
	return committed
}

// markCommitted sets Committed in runs that have just been locked. It must be a statement of
// its own, to see a commit that the lock has waited for.
func (t *session) markCommitted(runs []*storage.Run) {
	committed := t.CommittedRuns(collect(runs, func(r *storage.Run) int64 { return r.ID }))
	for _, r := range runs {
		r.Committed = committed[r.ID]
	}
}

// removeSuccesses deletes the rows by which handlers have committed some of these ended runs.
func (t *session) removeSuccesses(ended []*storage.Run) {
	var ids []int64
	for _, r := range ended {
		if r.Committed {
			ids = append(ids, r.ID)
		}
	}
	if len(ids) > 0 {
		f := t.filter().in("run_id", ids)
		t.post("DELETE FROM punctual_successes"+f.where(), f.args...)
	}
}
