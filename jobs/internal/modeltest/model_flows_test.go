package modeltest

import (
	"cmp"
	"slices"

	"github.com/punctual/punctual/jobs"
)

// advanceFlow does what follows from the end of a run.
func (m *model) advanceFlow(r *run) {
	if r.root == nil && (r.attempt == 0 || r.orphaned) {
		return // it has started no flow
	}
	root := cmp.Or(r.root, r)
	var children []*run
	for _, name := range r.job.Children {
		if j := m.jobs[name]; j.Join {
			m.decideJoin(root, j)
		} else if r.state == jobs.Succeeded && !r.orphaned {
			children = append(children, m.newChild(root, j))
		}
	}
	for _, child := range children {
		m.skipIfPaused(child)
	}
}

func (m *model) newChild(root *run, j *job) *run {
	r := m.newRun(j, jobs.ByParent, root.planned)
	r.root = root
	return r
}

func (m *model) skipIfPaused(child *run) {
	if child.job.Paused {
		m.end(child, jobs.Skipped, "")
	}
}

// decideJoin runs a join once all its parents have a success and none is still open.
// If a parent has ended without one, the join gets one skipped record.
func (m *model) decideJoin(root *run, join *job) {
	records := m.runsInFlow(root, join)
	if slices.ContainsFunc(records, func(r *run) bool { return r.state != jobs.Skipped }) {
		return
	}
	var waits, lacks bool
	for _, runs := range m.runsOfParents(root, join) {
		if slices.ContainsFunc(runs, (*run).isOpen) {
			waits = true
		} else if !hasSuccess(runs) {
			lacks = true
		}
	}
	switch {
	case lacks && len(records) == 0:
		m.end(m.newChild(root, join), jobs.Skipped, "")
	case !lacks && !waits:
		m.skipIfPaused(m.newChild(root, join))
	}
}

// joinMayNotBeRerun is true of a skipped join that lacks its input, or that its flow has run since.
func (m *model) joinMayNotBeRerun(r *run) bool {
	if !r.job.Join || r.root == nil || r.state != jobs.Skipped {
		return false
	}
	records := m.runsInFlow(r.root, r.job)
	return records[len(records)-1] != r ||
		slices.ContainsFunc(m.runsOfParents(r.root, r.job), func(runs []*run) bool { return !hasSuccess(runs) })
}

// runsOfParents has one list for each parent of a join that the flow has reached.
func (m *model) runsOfParents(root *run, join *job) (lists [][]*run) {
	for _, j := range m.jobs {
		if runs := m.runsInFlow(root, j); len(runs) > 0 && slices.Contains(j.Children, join.Name) {
			lists = append(lists, runs)
		}
	}
	return lists
}

func (m *model) runsInFlow(root *run, j *job) []*run {
	return filter(m.runs, func(r *run) bool { return r.job == j && cmp.Or(r.root, r) == root })
}

func hasSuccess(runs []*run) bool {
	return slices.ContainsFunc(runs, func(r *run) bool { return r.state == jobs.Succeeded })
}
