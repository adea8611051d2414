package ledger

import (
	"errors"
	"slices"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// errMoreLocks asks for the transaction to be run again with more jobs locked.
var errMoreLocks = errors.New("more jobs must be locked")

// advanceFlows does what follows from the runs that have ended: it queues their
// children, and decides on the joins that wait for them. A child or join that is
// skipped has ended too, so this goes in rounds.
//
// Whoever decides on a join holds its lock, so of two parents that end at once,
// the second sees the first. lock is given the jobs that are not locked yet.
func (l *Ledger) advanceFlows(lock func(jobIDs []int64) error) error {
	for len(l.ended) > 0 && l.Tx.Err() == nil {
		ended := l.ended
		l.ended = nil
		next := make([][]string, len(ended))
		l.family.loadChildren(ended)
		for i, r := range ended {
			next[i] = l.family.affectedBy(r)
		}
		if unlocked := l.unlocked(slices.Concat(next...)); len(unlocked) > 0 {
			if err := lock(unlocked); err != nil {
				return err
			}
		}
		var joins joinRound
		for i, r := range ended {
			for _, name := range next[i] {
				switch child := l.relative(name); {
				case child == nil:
				case child.Spec.Join:
					joins.add(r, child)
				case r.is(Succeeded):
					l.startChild(child, r, r.ID)
				}
			}
		}
		joins.decide(l)
	}
	return nil
}

// advanceFlowsNow is for the few runs with children that end outside Commit.
// Locking out of order can deadlock, and the store then starts the transaction again.
func (l *Ledger) advanceFlowsNow() {
	_ = l.advanceFlows(func(jobIDs []int64) error { l.lock(jobIDs); return nil })
}

// leadsOn reports whether the end of a run can matter to other jobs. A time that
// was missed or skipped has started no flow.
func (r *Run) leadsOn() bool {
	return len(r.Entry.Spec.Children) > 0 && !r.Entry.row.Deleted && (r.Flow != 0 || r.Attempt > 0)
}

func (l *Ledger) unlocked(names []string) (jobIDs []int64) {
	for _, name := range names {
		if id := l.family.jobs[name].id; id != 0 && l.jobs[id] == nil {
			jobIDs = append(jobIDs, id)
		}
	}
	slices.Sort(jobIDs)
	return slices.Compact(jobIDs)
}

// relative is the locked job of that name, or nil if it has been deleted.
func (l *Ledger) relative(name string) *entry {
	if j := l.jobs[l.family.jobs[name].id]; j != nil && !j.row.Deleted {
		return j
	}
	return nil
}

// newChild makes a run in the same flow as another.
func (l *Ledger) newChild(j *entry, kin *Run, parentID int64) *Run {
	r := l.newRun(j, ByParent, kin.Planned)
	r.Parent, r.Flow, r.Backfill = parentID, kin.Root(), kin.Backfill
	r.RootZone = kin.Entry.ZoneOf(kin.Run).String()
	return r
}

func (l *Ledger) startChild(j *entry, kin *Run, parentID int64) *Run {
	r := l.newChild(j, kin, parentID)
	switch {
	case j.paused():
		l.skip(r, errPaused)
	case j.Queued >= check.MaxQueued:
		l.skip(r, check.ErrQueueFull)
	default:
		l.queue(r)
	}
	return r
}

// A family reads how jobs are related, each job once in a transaction.
type family struct {
	reader storage.Reader
	decode func(*storage.Job) (Spec, error)
	jobs   map[string]relative
}

// A relative is zero if there is no such job.
type relative struct {
	id       int64
	join     bool
	children []string
}

func (f *family) load(names []string) {
	if f.jobs == nil {
		f.jobs = map[string]relative{}
	}
	var unknown []string
	for _, name := range names {
		if _, known := f.jobs[name]; !known {
			f.jobs[name] = relative{}
			unknown = append(unknown, name)
		}
	}
	for _, row := range f.reader.JobsByName(unknown) {
		if !row.Deleted {
			spec, _ := f.decode(row) // a job that cannot be read is reported when it is due
			f.jobs[row.Name] = relative{id: row.ID, join: spec.Join, children: spec.Children}
		}
	}
}

func (f *family) loadChildren(parents []*Run) {
	var names []string
	for _, r := range parents {
		names = append(names, r.Entry.Spec.Children...)
	}
	f.load(names)
}

// descend returns the named jobs and all that can be reached from them.
func (f *family) descend(names []string) (all []string) {
	seen := map[string]bool{}
	for len(names) > 0 {
		f.load(names)
		var children []string
		for _, name := range names {
			if !seen[name] {
				seen[name] = true
				all, children = append(all, name), append(children, f.jobs[name].children...)
			}
		}
		names = children
	}
	return all
}

// affectedBy names the children of a success. Any other end concerns the joins
// below, however far, as they may have waited for it.
func (f *family) affectedBy(r *Run) []string {
	if r.is(Succeeded) {
		return r.Entry.Spec.Children
	}
	return f.joinsFrom(r.Entry.Spec.Children)
}

// joinsFrom names the joins among the named jobs and below them.
func (f *family) joinsFrom(names []string) []string {
	return slices.DeleteFunc(f.descend(names), func(name string) bool { return !f.jobs[name].join })
}
