package flows

import (
	"slices"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// Unlink notes the children that an edit takes from a job, for [Review].
func Unlink(l *ledger.Ledger, before, after []string) {
	for _, child := range before {
		if !slices.Contains(after, child) {
			l.Pending.Unlinked = append(l.Pending.Unlinked, child)
		}
	}
}

// Review decides again on the joins that an edit concerns, in each open flow. Those are
// the joins at or below the children that were unlinked, and the jobs that are joins no
// longer. A join is otherwise decided when a run that leads to it ends, and after such
// an edit no end may come.
//
// It reads the jobs as they are stored, so it goes after the ledger has been saved.
func Review(l *ledger.Ledger) {
	if len(l.Pending.Unlinked)+len(l.Pending.Unjoined) == 0 {
		return
	}
	part, family := l.NewPart(), newFamily(l.Tx)
	joins := append(family.joinsFrom(l.Pending.Unlinked), l.Pending.Unjoined...)
	if len(joins) == 0 {
		return
	}
	part.Jobs.Lock(nil, joins...)
	round := newRound(part, family)
	round.afterEdit = true
	for _, kin := range kinOfOpenFlows(l) {
		for _, name := range joins {
			if join := part.Jobs.Named(name); join != nil {
				round.add(&ledger.Run{Run: kin, LockedJob: join}, join)
			}
		}
	}
	round.decide()
	AdvanceNow(part)
	l.SavePart(part)
}

// review prepares a flow for deciding after an edit. A join that already has a run in the
// flow, even a skipped one, is left as it is. A job that is no longer a join gets one run
// for each success of a parent, as an ordinary child would have had.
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

func (f *flow) startForEachSuccess(child *ledger.Job) {
	for _, parent := range f.parents[child.Spec.Name] {
		for _, run := range f.runs[parent] {
			if run.State == model.Succeeded {
				f.record(startChild(f.ledger, child, f.kin, run.ID))
			}
		}
	}
}

// kinOfOpenFlows returns one child from each flow that has one open, or had
// until this transaction.
func kinOfOpenFlows(l *ledger.Ledger) (kin []*storage.Run) {
	seen := map[int64]bool{}
	add := func(r *storage.Run) {
		if r.Flow != 0 && !seen[r.Flow] {
			seen[r.Flow] = true
			kin = append(kin, r)
		}
	}
	for _, r := range l.Runs.All {
		add(r.Run)
	}
	filter := storage.OpenFilter{Children: true, Limit: ledger.BatchSize}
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
