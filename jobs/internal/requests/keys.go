package requests

import (
	"cmp"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// A key is all that waits or runs under one key of one job. The open runs go one after
// another, and then the request. All but the first of them are parked.
//
// There is more than one open run only when ended runs with the key were rerun.
type key struct {
	job     *ledger.Job
	runs    []*ledger.Run
	request *storage.Request // nil if none waits
	inLine  *storage.Request // what request was before the arrivals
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

// clearTheWay lets the first of each key go. It takes the requests that were displaced
// out of their lines, and moves those that must now be parked, or need be no longer.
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

// releaseFirstRun makes sure that one of the key's open runs is not parked, and marks
// that one if anything waits for its end.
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
