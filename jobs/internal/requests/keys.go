package requests

import (
	"cmp"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// A key is the open runs and the waiting request that have one key in one job. Only one of
// them may go at a time: first the runs, one after another, and then the request. The others
// are parked, which means that their due time is [storage.Parked].
//
// There is more than one open run only when ended runs with the key were rerun.
type key struct {
	job     *ledger.Job
	runs    []*ledger.Run
	request *storage.Request // nil if none waits
	inLine  *storage.Request // the request that waited before the arrivals were applied, and is still in its line
}

// A keySet is some keys, as they are in a ledger.
type keySet struct {
	all    []*key
	byName map[storage.Name]*key
}

func (s keySet) get(jobID int64, text string) *key {
	return s.byName[storage.Name{JobID: jobID, Text: text}]
}

// readKeys finds the requests and the open runs that have the named keys.
func readKeys(l *ledger.Ledger, names []storage.Name) keySet {
	s := keySet{byName: make(map[storage.Name]*key, len(names))}
	var distinct []storage.Name
	for _, name := range names {
		if s.byName[name] == nil {
			k := &key{job: l.Jobs.Get(name.JobID)}
			l.QueueOf(k.job)
			s.byName[name] = k
			s.all, distinct = append(s.all, k), append(distinct, name)
		}
	}
	if len(distinct) == 0 {
		return s
	}
	for _, r := range l.Lines.WithKeys(distinct) {
		k := s.get(r.JobID, r.Key)
		k.request, k.inLine = r, r
	}
	l.Runs.Adopt(l.Tx.OpenRunsWithKeys(distinct))
	for _, r := range l.Runs.All { // which also has the runs that are not stored yet
		if k := s.get(r.JobID, r.Key); k != nil && r.State.Open() {
			k.runs = append(k.runs, r)
		}
	}
	return s
}

// apply takes a request or a withdrawal with this key. It returns how many waiting
// requests it has withdrawn.
func (k *key) apply(l *ledger.Ledger, arrival *storage.Request) (withdrawn int) {
	switch {
	case arrival.Withdraws:
		return k.displace(l, "withdrawn")
	case !arrival.KeepFirst:
		k.displace(l, "replaced by a newer request")
	case k.request != nil || slices.ContainsFunc(k.runs, (*ledger.Run).IsWaiting):
		return 0
	}
	k.request = arrival
	return 0
}

// displace removes all that waits with the key, and returns how much that was. An
// attempt that is under way goes on, but no other will follow it.
func (k *key) displace(l *ledger.Ledger, reason string) (count int) {
	if k.request != nil {
		k.request = nil
		count++
	}
	for _, r := range k.runs {
		if r.IsWaiting() {
			l.Cancel(r, reason)
			count++
		} else if r.Superseded == "" {
			r.Superseded = reason
			r.Touch()
		}
	}
	k.runs = slices.DeleteFunc(k.runs, func(r *ledger.Run) bool { return !r.State.Open() })
	return count
}

// requestDue is the due time that the key's request must have.
func (k *key) requestDue() time.Time {
	if len(k.runs) > 0 {
		return storage.Parked
	}
	return k.request.At
}

// clearTheWay makes the lines agree with the keys. It removes the requests that were
// replaced or withdrawn, parks those that now have a run before them, and releases whatever
// has become the first of its key.
func (s keySet) clearTheWay(l *ledger.Ledger) {
	var removed []*storage.Request
	var moved []*key
	for _, k := range s.all {
		k.releaseFirstRun(l)
		switch {
		case k.inLine == nil:
		case k.inLine != k.request:
			removed = append(removed, k.inLine)
		case !k.inLine.DueAt.Equal(k.requestDue()):
			removed, moved = append(removed, k.inLine), append(moved, k)
		}
	}
	l.Lines.Remove(removed)
	for _, k := range moved {
		l.Lines.Add(l.QueueOf(k.job), k.request, k.requestDue())
	}
}

// releaseFirstRun releases the key's oldest run if all its runs are parked. It sets Followed
// on the run that is not parked if anything waits behind it, so that the end of that run has
// the key looked at again.
func (k *key) releaseFirstRun(l *ledger.Ledger) {
	if len(k.runs) == 0 {
		return
	}
	var first *ledger.Run
	if i := slices.IndexFunc(k.runs, func(r *ledger.Run) bool { return !r.AttemptDue.Equal(storage.Parked) }); i >= 0 {
		first = k.runs[i]
	} else {
		first = slices.MinFunc(k.runs, func(a, b *ledger.Run) int { return cmp.Compare(a.ID, b.ID) })
		l.SetDue(first, first.Due)
	}
	if isFollowed := len(k.runs) > 1 || k.request != nil; isFollowed != first.Followed {
		first.Followed = isFollowed
		first.Touch()
	}
}
