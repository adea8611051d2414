package flows

import (
	"fmt"
	"maps"
	"slices"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// A round is the joins that some runs' ends may have decided, by flow.
type round struct {
	ledger    *ledger.Ledger
	family    *family
	flows     []*flow
	byRoot    map[int64]*flow
	afterEdit bool // see Review
}

// A flow is a root run and all that descends from it, while its joins are decided.
type flow struct {
	*round
	members
	kin       *ledger.Run // any of its runs
	joins     []string    // in the order of adding
	undecided map[string]*ledger.Job
	pending   map[string]bool // what isPending has found
}

func newRound(l *ledger.Ledger, f *family) *round {
	return &round{ledger: l, family: f, byRoot: map[int64]*flow{}}
}

// add notes that a join must be decided on, in the flow of a run that has ended.
func (r *round) add(ended *ledger.Run, join *ledger.Job) {
	f := r.byRoot[ended.Root()]
	if f == nil {
		f = &flow{round: r, members: newMembers(), kin: ended, undecided: map[string]*ledger.Job{}, pending: map[string]bool{}}
		r.byRoot[ended.Root()] = f
		r.flows = append(r.flows, f)
	}
	f.undecided[join.Spec.Name] = join
	f.joins = append(f.joins, join.Spec.Name)
}

func (r *round) decide() {
	if len(r.flows) == 0 {
		return
	}
	r.loadRuns()
	for _, f := range r.flows {
		f.findParents(r.family)
		if r.afterEdit {
			f.review()
		}
		for _, name := range f.joins {
			f.decideJoin(name)
		}
		r.ledger.KeepAlive()
	}
}

// loadRuns reads the flows' stored runs. For those that the ledger has, it takes the ledger's state.
func (r *round) loadRuns() {
	for _, stored := range r.ledger.Tx.Members(slices.Collect(maps.Keys(r.byRoot))) {
		if r.ledger.Runs.Get(stored.ID) == nil {
			r.byRoot[stored.Flow].members.add(stored)
		}
	}
	for _, run := range r.ledger.Runs.All {
		if f := r.byRoot[run.Root()]; f != nil {
			f.record(run)
		}
	}
}

// decideJoin starts a join, records it as skipped, or lets it wait.
func (f *flow) decideJoin(name string) {
	join := f.undecided[name]
	delete(f.undecided, name)
	if join == nil || f.hasRun(name) {
		return
	}
	var waits bool
	var lacking string           // a parent that has no success, and none to come
	var lastEnded storage.Member // becomes the join's Parent: f.kin if that is a parent's latest run, else the newest such run
	for _, parent := range f.parents[name] {
		if f.isPending(parent) {
			waits = true
			continue
		}
		if lacking == "" && !f.hasSucceeded(parent) {
			lacking = parent
		}
		if run := f.latest(parent); run.ID == f.kin.ID || run.ID > lastEnded.ID && lastEnded.ID != f.kin.ID {
			lastEnded = run
		}
	}
	switch {
	case lastEnded.ID == 0: // none of the join's parents has ended in this flow
	case lacking != "" && len(f.runs[name]) == 0:
		f.skip(join, lacking, lastEnded.ID)
	case lacking == "" && !waits:
		f.record(startChild(f.ledger, join, f.kin, lastEnded.ID))
	}
}

func (f *flow) skip(join *ledger.Job, parent string, parentID int64) {
	reason := fmt.Errorf("its parent %q did not run", parent)
	if run := f.latest(parent); run.ID != 0 {
		reason, parentID = fmt.Errorf("its parent %q %s (run %d)", parent, pastTense(run.State), run.ID), run.ID
	}
	r := newChild(f.ledger, join, f.kin, parentID)
	f.ledger.Skip(r, reason)
	f.record(r)
}

// isPending reports whether a job has an open run in the flow, or may yet get one.
func (f *flow) isPending(name string) bool {
	if pending, known := f.pending[name]; known {
		return pending
	}
	f.pending[name] = false // ends the search, should jobs that are being edited show a cycle
	f.decideJoin(name)
	decided := f.family.jobs[name].join && len(f.runs[name]) > 0
	f.pending[name] = f.has(name, model.State.Open) || !decided && slices.ContainsFunc(f.parents[name], f.isPending)
	return f.pending[name]
}
