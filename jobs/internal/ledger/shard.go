package ledger

import (
	"encoding/json"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// A Shard is the part of a broadcast run that one worker gets. A run keeps only those of its
// shards that have yet to succeed.
type Shard struct {
	Index     int           `json:"shard"`
	ID        int64         `json:"id"`
	Seq       int           `json:"seq,omitempty"` // what format version 1 has in place of ID
	Worker    string        `json:"worker"`
	State     model.State   `json:"state"`
	Message   string        `json:"message,omitempty"`
	Permanent bool          `json:"permanent,omitempty"`
	Unstarted bool          `json:"unstarted,omitempty"`
	Postpone  time.Duration `json:"postpone,omitempty"`
}

func encodeShards(shards []Shard) string {
	if len(shards) == 0 {
		return ""
	}
	text, _ := json.Marshal(shards) // cannot fail for this type
	return string(text)
}

func decodeShards(run *storage.Run) (shards []Shard) {
	if run.ShardText != "" {
		_ = json.Unmarshal([]byte(run.ShardText), &shards) // encodeShards wrote it
	}
	for i, shard := range shards {
		if shard.ID == 0 {
			shards[i].ID = int64(shard.Seq)<<42 | run.ID
		}
	}
	return shards
}

// UnderWay lists the attempts or shards of a stored run that have yet to end.
func UnderWay(run *storage.Run) []model.Attempt { return underWay(run, decodeShards(run)) }

// UnderWay lists the attempts or shards of the run that have yet to end.
func (r *Run) UnderWay() []model.Attempt { return underWay(r.Run, r.OpenShards) }

func underWay(run *storage.Run, shards []Shard) (attempts []model.Attempt) {
	if run.State != model.Running {
		return nil
	}
	if run.Shards == 0 || run.Owner != "" {
		shards = []Shard{{ID: run.AttemptID(), Worker: run.Worker, State: model.Running}}
	}
	for _, shard := range shards {
		if shard.State == model.Running {
			attempts = append(attempts, run.Describe(shard.AttemptOf(run)))
		}
	}
	return attempts
}

// AttemptOf returns the shard as an attempt of its run, with no end yet.
func (s Shard) AttemptOf(run *storage.Run) model.Attempt {
	return model.Attempt{
		ID:      s.ID,
		RunID:   run.ID,
		Number:  run.Attempt,
		Shard:   s.Index,
		Node:    run.Node,
		Worker:  s.Worker,
		State:   model.Running,
		Started: run.AttemptAt,
	}
}
