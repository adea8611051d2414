package ledger

import (
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// lanes tracks the lanes that a job's remote requests are using. A lane is a number from 1
// that is sent along with a request. A Java worker runs one thing at a time in each lane, so
// requests that are to run at once need different ones.
type lanes struct {
	taken map[int]bool // nil until it has been read
	last  int          // no number up to this one is free
}

// TakeLane returns the lowest number that no request of the job has. The lowest,
// because a Java worker keeps a thread for each number that it has seen.
func (l *Ledger) TakeLane(j *Job) int {
	if j.lanes.taken == nil {
		j.lanes.taken = map[int]bool{}
		for _, r := range l.Runs.Load(storage.OpenFilter{JobID: j.JobID, State: model.Running, Owner: new("")}) {
			j.lanes.taken[r.Lane] = true
		}
	}
	j.lanes.last++
	for j.lanes.taken[j.lanes.last] {
		j.lanes.last++
	}
	return j.lanes.last
}
