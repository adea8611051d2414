package settle

import (
	"fmt"
	"slices"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/model"
)

// maxShardMessage bounds what the message of a whole run quotes of one shard.
const maxShardMessage = 300

// split gives each shard of the present attempt an ID and a worker. The first attempt has a
// shard for each worker, and a retry only those that have yet to succeed. The first shard
// has the attempt's ID.
func split(l *ledger.Ledger, r *ledger.Run, workers []string) {
	if len(r.OpenShards) == 0 {
		r.Shards, r.OpenShards = len(workers), make([]ledger.Shard, len(workers))
		for i := range r.OpenShards {
			r.OpenShards[i].Index = i
		}
	}
	for i, shard := range r.OpenShards {
		id := r.AttemptID()
		if i > 0 {
			id = l.Runs.NewAttemptID(r)
		}
		r.OpenShards[i] = ledger.Shard{Index: shard.Index, ID: id, Worker: workers[shard.Index%len(workers)], State: model.Running}
	}
}

// runningShard returns the index in OpenShards of the running shard with the given ID, or
// -1.
func runningShard(r *ledger.Run, attemptID int64) int {
	return slices.IndexFunc(r.OpenShards, func(s ledger.Shard) bool { return s.State == model.Running && s.ID == attemptID })
}

func firstShard(r *ledger.Run, state model.State) int {
	return slices.IndexFunc(r.OpenShards, func(s ledger.Shard) bool { return s.State == state })
}

// endShard ends the shard at index i of OpenShards. If no other is running, it also ends the
// attempt.
func endShard(l *ledger.Ledger, r *ledger.Run, i int, o Outcome) {
	o = asCanceled(r, o)
	l.Runs.Record(endAttempt(l, r, r.OpenShards[i], o))
	r.Touch()
	if shard := &r.OpenShards[i]; o.State == model.Succeeded {
		r.OpenShards = slices.Delete(r.OpenShards, i, i+1)
	} else {
		shard.State, shard.Message = o.State, check.Clip(o.Message, maxShardMessage)
		shard.Permanent, shard.Unstarted, shard.Postpone = o.Permanent, o.Unstarted, o.Postpone
	}
	if firstShard(r, model.Running) < 0 {
		conclude(l, r, worstOutcome(r))
	}
}

// worstOutcome makes one outcome of those of a run's shards.
func worstOutcome(r *ledger.Run) Outcome {
	o := Outcome{State: model.Succeeded, Unstarted: true}
	o.Message = fmt.Sprintf("%d of %d shards succeeded", r.Shards-len(r.OpenShards), r.Shards)
	for _, state := range []model.State{model.Failed, model.Canceled, model.Interrupted, model.Skipped} {
		if i := firstShard(r, state); i >= 0 {
			o.State = state
			o.Message += fmt.Sprintf("; shard %d %s: %s", r.OpenShards[i].Index, state, r.OpenShards[i].Message)
			break
		}
	}
	for _, shard := range r.OpenShards {
		o.Permanent = o.Permanent || shard.Permanent
		o.Unstarted = o.Unstarted && (shard.Unstarted || shard.Postpone > 0)
		o.Postpone = max(o.Postpone, shard.Postpone)
	}
	return o
}
