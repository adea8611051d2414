package ledger

import (
	"slices"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// A join is decided when a run that leads to it ends. Once an edit has cut the
// way from the last such run, no end will come, so the edit must decide.

// unlink notes the children that a job no longer has.
func (l *Ledger) unlink(before, after []string) {
	for _, child := range before {
		if !slices.Contains(after, child) {
			l.unlinked = append(l.unlinked, child)
		}
	}
}

// reviewJoins decides again, in each open flow, on the joins at or below the
// children that were unlinked, and on the jobs that are joins no longer. It reads
// the jobs as saved, so it follows save.
func (l *Ledger) reviewJoins() {
	if len(l.unlinked)+len(l.unjoined) == 0 {
		return
	}
	part := l.newPart()
	joins := append(part.family.joinsFrom(l.unlinked), l.unjoined...)
	part.family.load(l.unjoined)
	if len(joins) == 0 {
		return
	}
	part.lock(part.unlocked(joins))

	round := joinRound{afterEdit: true}
	for _, kin := range l.kinOfOpenFlows() {
		for _, name := range joins {
			if join := part.relative(name); join != nil {
				round.add(&Run{Run: kin, Entry: join}, join)
			}
		}
	}
	round.decide(part)
	part.advanceFlowsNow()
	l.savePart(part)
}

// review leaves undecided only the joins that have no record yet. A job that is a
// join no longer gets the runs that it was holding back: one for each success.
func (f *flow) review() {
	for _, name := range f.joins {
		switch j := f.undecided[name]; {
		case j == nil:
		case len(f.runs[name]) > 0:
			delete(f.undecided, name)
		case !j.Spec.Join:
			delete(f.undecided, name)
			f.startForEachSuccess(j)
		}
	}
}

func (f *flow) startForEachSuccess(child *entry) {
	for _, parent := range f.parents[child.Spec.Name] {
		for _, run := range f.runs[parent] {
			if State(run.State) == Succeeded {
				f.record(f.ledger.startChild(child, f.kin, run.ID))
			}
		}
	}
}

// kinOfOpenFlows returns one child from each flow that has one open, or had
// until this transaction.
func (l *Ledger) kinOfOpenFlows() (kin []*storage.Run) {
	seen := map[int64]bool{}
	add := func(r *storage.Run) {
		if r.Flow != 0 && !seen[r.Flow] {
			seen[r.Flow] = true
			kin = append(kin, r)
		}
	}
	for _, r := range l.touched {
		add(r.Run)
	}
	filter := storage.OpenFilter{Children: true, Limit: BatchSize}
	for {
		rows := l.Tx.OpenRuns(filter)
		for _, row := range rows {
			row.Params = "" // which may be large, and is not needed
			add(row)
			filter.AfterID = row.ID
		}
		if len(rows) < filter.Limit {
			return kin
		}
	}
}
