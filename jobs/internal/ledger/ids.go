package ledger

import "github.com/punctual/punctual/jobs/internal/storage"

// IDs are drawn in growing blocks, so that a large transaction needs few queries
// and a small one wastes few IDs.
const (
	firstIDBlock  = 8
	idBlockGrowth = 16
)

// newID gives an ID for a run or an attempt.
func (l *Ledger) newID() int64 {
	if len(l.ids) == 0 {
		l.idBlock = min(max(l.idBlock*idBlockGrowth, firstIDBlock), BatchSize)
		l.ids = l.Tx.NewRunIDs(l.idBlock)
	}
	id := l.ids[0]
	l.ids = l.ids[1:]
	return id
}

// expectIDs draws at once what the next n calls of newID will need.
func (l *Ledger) expectIDs(n int) {
	if lacking := n - len(l.ids); lacking > firstIDBlock {
		l.ids = append(l.ids, l.Tx.NewRunIDs(lacking)...)
	}
}

// newAttemptID is for every attempt and shard but a run's first, which has the
// run's ID. It stores whose the ID is, for the result that will name only that.
func (l *Ledger) newAttemptID(r *Run) int64 {
	id := l.newID()
	r.LastID++
	l.begun = append(l.begun, &storage.Attempt{ID: id, RunID: r.ID})
	return id
}

// RunOf returns the ID of an attempt's run.
func RunOf(r storage.Reader, attemptID int64) int64 {
	return runOf(r.RunsOfAttempts([]int64{attemptID}), attemptID)
}

func runOf(stored map[int64]int64, attemptID int64) int64 {
	if runID, later := stored[attemptID]; later {
		return runID
	}
	return attemptID
}
