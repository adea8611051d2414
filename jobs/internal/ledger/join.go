package ledger

import (
	"fmt"
	"slices"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// A joinRound is the joins that some runs' ends may have decided, by flow.
type joinRound struct {
	flows     []*flow
	byID      map[int64]*flow
	afterEdit bool // see reviewJoins
}

// A flow is a root run and all that descends from it, as a join sees them.
type flow struct {
	ledger    *Ledger
	kin       *Run     // any of its runs
	joins     []string // in the order of adding
	undecided map[string]*entry
	runs      map[string][]storage.Member // by job, oldest first
	parents   map[string][]string         // only those that the flow can reach
	pending   map[string]bool             // what isPending has found
}

func (round *joinRound) add(ended *Run, join *entry) {
	f := round.byID[ended.Root()]
	if f == nil {
		f = &flow{kin: ended, undecided: map[string]*entry{}, runs: map[string][]storage.Member{}}
		if round.byID == nil {
			round.byID = map[int64]*flow{}
		}
		round.byID[ended.Root()], round.flows = f, append(round.flows, f)
	}
	f.undecided[join.Spec.Name], f.joins = join, append(f.joins, join.Spec.Name)
}

func (round *joinRound) decide(l *Ledger) {
	if len(round.flows) == 0 {
		return
	}
	round.loadRuns(l)
	for _, f := range round.flows {
		f.ledger, f.pending = l, map[string]bool{}
		f.findParents()
		if round.afterEdit {
			f.review()
		}
		for _, name := range f.joins {
			f.decide(name)
		}
		l.keepAlive()
	}
}

// loadRuns reads the stored runs, and puts the ledger's changes over them.
func (round *joinRound) loadRuns(l *Ledger) {
	ids := make([]int64, len(round.flows))
	for i, f := range round.flows {
		ids[i] = f.kin.Root()
	}
	for _, m := range l.Tx.Members(ids) {
		if f := round.byID[m.Flow]; l.runs[m.ID] == nil {
			f.runs[m.Job] = append(f.runs[m.Job], m)
		}
	}
	for _, r := range l.touched {
		if f := round.byID[r.Root()]; f != nil {
			f.record(r)
		}
	}
}

func (f *flow) record(r *Run) {
	f.runs[r.Job] = append(f.runs[r.Job], storage.Member{ID: r.ID, Flow: r.Root(), Job: r.Job, State: r.State})
}

func (f *flow) findParents() {
	var started []string
	for name := range f.runs {
		started = append(started, name)
	}
	slices.Sort(started)
	f.parents = map[string][]string{}
	for _, name := range f.ledger.family.descend(started) {
		for _, child := range f.ledger.family.jobs[name].children {
			f.parents[child] = append(f.parents[child], name)
		}
	}
}

// decide starts a join, records it as skipped, or lets it wait.
func (f *flow) decide(name string) {
	join := f.undecided[name]
	delete(f.undecided, name)
	if join == nil || f.has(name, func(s State) bool { return s != Skipped }) {
		return
	}
	var waits bool
	var lacking string // a parent that has no success, and none to come
	var lastEnded storage.Member
	for _, parent := range f.parents[name] {
		if f.isPending(parent) {
			waits = true
			continue
		}
		if lacking == "" && !f.has(parent, func(s State) bool { return s == Succeeded }) {
			lacking = parent
		}
		if run := f.latest(parent); run.ID == f.kin.ID || run.ID > lastEnded.ID && lastEnded.ID != f.kin.ID {
			lastEnded = run
		}
	}
	switch {
	case lastEnded.ID == 0: // the flow has not come this far
	case lacking != "" && len(f.runs[name]) == 0:
		f.skip(join, lacking, lastEnded.ID)
	case lacking == "" && !waits:
		f.record(f.ledger.startChild(join, f.kin, lastEnded.ID))
	}
}

func (f *flow) skip(join *entry, parent string, parentID int64) {
	reason := fmt.Errorf("its parent %q did not run", parent)
	if run := f.latest(parent); run.ID != 0 {
		reason, parentID = fmt.Errorf("its parent %q %s (run %d)", parent, pastTense(State(run.State)), run.ID), run.ID
	}
	r := f.ledger.newChild(join, f.kin, parentID)
	f.ledger.skip(r, reason)
	f.record(r)
}

func pastTense(s State) string {
	if s == Failed {
		return string(s)
	}
	return "was " + string(s)
}

// isPending reports whether a job has an open run in the flow, or may yet get one.
func (f *flow) isPending(name string) bool {
	if pending, known := f.pending[name]; known {
		return pending
	}
	f.pending[name] = false // ends the search, should jobs that are being edited show a cycle
	f.decide(name)
	decided := f.ledger.family.jobs[name].join && len(f.runs[name]) > 0
	f.pending[name] = f.has(name, State.Open) || !decided && slices.ContainsFunc(f.parents[name], f.isPending)
	return f.pending[name]
}

func (f *flow) has(name string, matches func(State) bool) bool {
	return slices.ContainsFunc(f.runs[name], func(m storage.Member) bool { return matches(State(m.State)) })
}

// latest is zero if the job has no run in the flow.
func (f *flow) latest(name string) (run storage.Member) {
	for _, m := range f.runs[name] {
		if m.ID > run.ID {
			run = m
		}
	}
	return run
}
