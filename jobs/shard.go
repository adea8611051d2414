package jobs

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// An attempt's ID is its run's, with a count of the run's attempts and shards
// above it. So it takes no write to make one, and no index to find its run.
const runIDBits = 42

func attemptID(runID int64, seq int) int64 { return int64(seq)<<runIDBits | runID }
func runOf(attemptID int64) int64          { return attemptID & (1<<runIDBits - 1) }

// A part is a shard that has yet to succeed.
type part struct {
	Shard     int    `json:"shard"`
	Seq       int    `json:"seq"`
	Worker    string `json:"worker"`
	State     State  `json:"state"`
	Message   string `json:"message,omitempty"`
	Permanent bool   `json:"permanent,omitempty"`
	Unstarted bool   `json:"unstarted,omitempty"`
}

// maxPartMessage bounds what the combined result quotes of a shard.
const maxPartMessage = 300

func encodeParts(parts []part) string {
	if len(parts) == 0 {
		return ""
	}
	text, _ := json.Marshal(parts) // cannot fail for this type
	return string(text)
}

func decodeParts(text string) (parts []part) {
	if text != "" {
		_ = json.Unmarshal([]byte(text), &parts) // encodeParts wrote it
	}
	return parts
}

// split opens the shards of the present attempt.
func (r *openRun) split(workers []string) {
	if len(r.parts) == 0 {
		r.Shards, r.parts = len(workers), make([]part, len(workers))
		for i := range r.parts {
			r.parts[i].Shard = i
		}
	}
	for i, p := range r.parts {
		r.parts[i] = part{Shard: p.Shard, Seq: r.LastID + i, Worker: workers[p.Shard%len(workers)], State: Running}
	}
	r.LastID += len(r.parts) - 1
}

// openPart is -1 unless the attempt is an open shard of the run.
func (r *openRun) openPart(id int64) int {
	return slices.IndexFunc(r.parts, func(p part) bool { return p.State == Running && attemptID(r.ID, p.Seq) == id })
}

func (r *openRun) firstPart(state State) int {
	return slices.IndexFunc(r.parts, func(p part) bool { return p.State == state })
}

// settleShard ends one shard and, with the last, the attempt.
func (l *ledger) settleShard(r *openRun, i int, o outcome) {
	o = r.asAsked(o)
	l.attempts, r.changed = append(l.attempts, l.endAttempt(r, r.parts[i], o)), true
	if p := &r.parts[i]; o.state == Succeeded {
		r.parts = slices.Delete(r.parts, i, i+1)
	} else {
		p.State, p.Message, p.Permanent, p.Unstarted = o.state, clip(o.message, maxPartMessage), o.permanent, o.unstarted
	}
	if r.firstPart(Running) < 0 {
		l.conclude(r, r.combined())
	}
}

// combined is the worst outcome of the shards.
func (r *openRun) combined() outcome {
	o := outcome{state: Succeeded, message: fmt.Sprintf("%d of %d shards succeeded", r.Shards-len(r.parts), r.Shards)}
	for _, state := range []State{Failed, Canceled, Interrupted, Skipped} {
		if i := r.firstPart(state); i >= 0 {
			o.state, o.message = state, fmt.Sprintf("%s; shard %d %s: %s", o.message, r.parts[i].Shard, state, r.parts[i].Message)
			break
		}
	}
	o.permanent = slices.ContainsFunc(r.parts, func(p part) bool { return p.Permanent })
	o.unstarted = !slices.ContainsFunc(r.parts, func(p part) bool { return !p.Unstarted })
	return o
}

// openAttempts lists what a running run has under way.
func openAttempts(run *storage.Run, parts []part) (attempts []Attempt) {
	if run.Shards == 0 || run.Owner != "" {
		parts = []part{{Seq: run.LastID, Worker: run.Worker, State: Running}}
	}
	for _, p := range parts {
		if p.State == Running {
			attempts = append(attempts, publicAttempt(run, &storage.Attempt{
				ID: attemptID(run.ID, p.Seq), Number: run.Attempt, Shard: p.Shard, Node: run.Node, Worker: p.Worker,
				State: string(Running), Started: run.AttemptAt,
			}))
		}
	}
	return attempts
}
