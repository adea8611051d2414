package ledger

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// A shard is a part of a run that has yet to succeed.
type shard struct {
	Shard     int           `json:"shard"`
	ID        int64         `json:"id"`
	Seq       int           `json:"seq,omitempty"` // what format version 1 has in place of ID
	Worker    string        `json:"worker"`
	State     State         `json:"state"`
	Message   string        `json:"message,omitempty"`
	Permanent bool          `json:"permanent,omitempty"`
	Unstarted bool          `json:"unstarted,omitempty"`
	Postpone  time.Duration `json:"postpone,omitempty"`
}

// maxShardMessage bounds what the combined result quotes of a shard.
const maxShardMessage = 300

func encodeShards(parts []shard) string {
	if len(parts) == 0 {
		return ""
	}
	text, _ := json.Marshal(parts) // cannot fail for this type
	return string(text)
}

func decodeShards(run *storage.Run) (parts []shard) {
	if run.Parts != "" {
		_ = json.Unmarshal([]byte(run.Parts), &parts) // encodeShards wrote it
	}
	for i, p := range parts {
		if p.ID == 0 {
			parts[i].ID = int64(p.Seq)<<42 | run.ID
		}
	}
	return parts
}

// split opens the shards of the present attempt. The first has the attempt's ID.
func (l *Ledger) split(r *Run, workers []string) {
	if len(r.shards) == 0 {
		r.Shards, r.shards = len(workers), make([]shard, len(workers))
		for i := range r.shards {
			r.shards[i].Shard = i
		}
	}
	for i, p := range r.shards {
		id := r.AttemptID()
		if i > 0 {
			id = l.newAttemptID(r)
		}
		r.shards[i] = shard{Shard: p.Shard, ID: id, Worker: workers[p.Shard%len(workers)], State: Running}
	}
}

// openShard is -1 unless the attempt is an open shard of the run.
func (r *Run) openShard(id int64) int {
	return slices.IndexFunc(r.shards, func(p shard) bool { return p.State == Running && p.ID == id })
}

func (r *Run) firstShard(state State) int {
	return slices.IndexFunc(r.shards, func(p shard) bool { return p.State == state })
}

// settleShard ends one shard and, with the last, the attempt.
func (l *Ledger) settleShard(r *Run, i int, o Outcome) {
	o = r.asAsked(o)
	l.attempts, r.changed = append(l.attempts, l.endAttempt(r, r.shards[i], o)), true
	if p := &r.shards[i]; o.State == Succeeded {
		r.shards = slices.Delete(r.shards, i, i+1)
	} else {
		p.State, p.Message, p.Permanent, p.Unstarted = o.State, check.Clip(o.Message, maxShardMessage), o.Permanent, o.Unstarted
		p.Postpone = o.Postpone
	}
	if r.firstShard(Running) < 0 {
		l.conclude(r, r.combined())
	}
}

// combined is the worst outcome of the shards.
func (r *Run) combined() Outcome {
	o := Outcome{State: Succeeded, Message: fmt.Sprintf("%d of %d shards succeeded", r.Shards-len(r.shards), r.Shards)}
	for _, state := range []State{Failed, Canceled, Interrupted, Skipped} {
		if i := r.firstShard(state); i >= 0 {
			o.State, o.Message = state, fmt.Sprintf("%s; shard %d %s: %s", o.Message, r.shards[i].Shard, state, r.shards[i].Message)
			break
		}
	}
	o.Permanent = slices.ContainsFunc(r.shards, func(p shard) bool { return p.Permanent })
	o.Unstarted = !slices.ContainsFunc(r.shards, func(p shard) bool { return !p.Unstarted && p.Postpone == 0 })
	for _, p := range r.shards {
		o.Postpone = max(o.Postpone, p.Postpone)
	}
	return o
}

// UnderWay lists the attempts or shards of a stored run that have yet to end.
func UnderWay(run *storage.Run) []*storage.Attempt {
	if run.State != string(Running) {
		return nil
	}
	return openAttempts(run, decodeShards(run))
}

func openAttempts(run *storage.Run, parts []shard) (attempts []*storage.Attempt) {
	if run.Shards == 0 || run.Owner != "" {
		parts = []shard{{ID: run.AttemptID(), Worker: run.Worker, State: Running}}
	}
	for _, p := range parts {
		if p.State == Running {
			attempts = append(attempts, &storage.Attempt{
				ID: p.ID, Number: run.Attempt, Shard: p.Shard, Node: run.Node, Worker: p.Worker,
				State: string(Running), Started: run.AttemptAt,
			})
		}
	}
	return attempts
}
