package flows

import (
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// CheckRerun refuses to rerun a skipped join if one of its parents has not succeeded, or if
// the join has a later run in the flow. It queries the store, so changed runs must be
// flushed first.
func CheckRerun(r storage.Reader, skipped *storage.Run) error {
	m := newMembers()
	for _, run := range r.Members([]int64{skipped.Root()}) {
		m.add(run)
	}
	if last := m.latest(skipped.Job); last.ID != skipped.ID {
		return check.Refuse(check.ErrConflict, "run %d was skipped, and its flow has since given job %q run %d", skipped.ID, skipped.Job, last.ID)
	}
	m.findParents(newFamily(r))
	switch cause := m.firstLacking(skipped.Job, map[string]bool{}); {
	case cause.ID == 0:
		return nil
	case cause.State.Open():
		return check.Refuse(check.ErrConflict, "job %q waits for its parent %q (run %d), and runs by itself when that succeeds",
			skipped.Job, cause.Job, cause.ID)
	default:
		return check.Refuse(check.ErrConflict, "job %q would run without its parent %q, which %s: rerun run %d, and the join follows",
			skipped.Job, cause.Job, pastTense(cause.State), cause.ID)
	}
}

// firstLacking finds the run to blame for a parent of the job having no success. If that
// parent has not run, or was only skipped, it looks further up. It returns zero if there is
// no such run.
func (m members) firstLacking(job string, visited map[string]bool) storage.Member {
	for _, parent := range m.parents[job] {
		if m.hasSucceeded(parent) || visited[parent] {
			continue
		}
		visited[parent] = true
		if !m.hasRun(parent) {
			if above := m.firstLacking(parent, visited); above.ID != 0 {
				return above
			}
		}
		if run := m.latest(parent); run.ID != 0 {
			return run
		}
	}
	return storage.Member{}
}
