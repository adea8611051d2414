package claim

import (
	"maps"
	"slices"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// Adopt finds the runs of claims that were committed though they reported an error, so that
// the node can still start them. There are two kinds: runs that the store has as owner's and
// that isHeld does not know, and runs that such a claim has handed off to a worker. placed
// has, by attempt ID, the runs that the failed claims meant to hand off.
func Adopt(l *ledger.Ledger, owner string, isHeld func(*storage.Run) bool, placed map[int64]*storage.Run) ([]*ledger.Run, error) {
	if !l.Tx.HoldNode(owner, true) {
		return nil, check.ErrLeaseLost
	}
	candidates := slices.DeleteFunc(l.Tx.OpenRuns(storage.OpenFilter{Owner: &owner}), isHeld)
	candidates = slices.AppendSeq(candidates, maps.Values(placed))
	if len(candidates) == 0 {
		return nil, nil
	}
	l.Jobs.Lock(each.Map(candidates, func(row *storage.Run) int64 { return row.JobID }))
	l.ReadClock()
	ids := each.Map(candidates, func(row *storage.Run) int64 { return row.ID })
	return slices.DeleteFunc(l.Runs.Load(storage.OpenFilter{IDs: ids, State: model.Running}), func(r *ledger.Run) bool {
		sent := placed[r.AttemptID()]
		wasPlaced := r.Owner == "" && sent != nil && r.Node == sent.Node && r.AttemptAt.Equal(sent.AttemptAt)
		return !wasPlaced && (r.Owner != owner || isHeld(r.Run))
	}), nil
}
