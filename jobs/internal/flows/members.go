package flows

import (
	"maps"
	"slices"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// members is the runs of one flow, and the parents that its jobs have in it.
type members struct {
	runs    map[string][]storage.Member // by job
	parents map[string][]string         // only those that the flow can reach
}

func newMembers() members {
	return members{runs: map[string][]storage.Member{}, parents: map[string][]string{}}
}

func (m members) add(run storage.Member) { m.runs[run.Job] = append(m.runs[run.Job], run) }

func (m members) record(r *ledger.Run) {
	m.add(storage.Member{ID: r.ID, Flow: r.Root(), Job: r.Job, State: r.State})
}

// findParents fills in parents, for the jobs that have a run in the flow and all jobs below
// them. Call it after the runs have been added.
func (m members) findParents(f *family) {
	for _, name := range f.descend(slices.Sorted(maps.Keys(m.runs))) {
		for _, child := range f.jobs[name].children {
			m.parents[child] = append(m.parents[child], name)
		}
	}
}

func (m members) has(job string, matches func(model.State) bool) bool {
	return slices.ContainsFunc(m.runs[job], func(run storage.Member) bool { return matches(run.State) })
}

func (m members) hasSucceeded(job string) bool {
	return m.has(job, func(s model.State) bool { return s == model.Succeeded })
}

// hasRun reports whether a job has a run in the flow that was not skipped.
func (m members) hasRun(job string) bool {
	return m.has(job, func(s model.State) bool { return s != model.Skipped })
}

// latest is zero if the job has no run in the flow.
func (m members) latest(job string) (latest storage.Member) {
	for _, run := range m.runs[job] {
		if run.ID > latest.ID {
			latest = run
		}
	}
	return latest
}

// pastTense words a final state: "failed", "was canceled".
func pastTense(s model.State) string {
	if s == model.Failed {
		return string(s)
	}
	return "was " + string(s)
}
