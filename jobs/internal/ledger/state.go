package ledger

import (
	"github.com/punctual/punctual/jobs/internal/storage"
)

// State is jobs.State, and is stored as this text.
type State string

// The states of a run, and one that only an attempt has.
const (
	Queued      State = "queued"
	Running     State = "running"
	Retrying    State = "retrying"
	Succeeded   State = "succeeded"
	Failed      State = "failed"
	Canceled    State = "canceled"
	Skipped     State = "skipped"
	Missed      State = "missed"
	Interrupted State = "interrupted"
)

// Open reports whether the outcome is still to come.
func (s State) Open() bool { return s == Queued || s == Running || s == Retrying }

// EveryState selects runs in any state.
func EveryState() storage.RunFilter {
	return storage.RunFilter{
		OpenStates:  []string{string(Queued), string(Running), string(Retrying)},
		EndedStates: []string{string(Succeeded), string(Failed), string(Canceled), string(Skipped), string(Missed)},
	}
}

// Cause is jobs.Cause, and is stored as this text.
type Cause string

// The causes of a run.
const (
	ByTrigger  Cause = "trigger"
	ByHand     Cause = "manual"
	ByRerun    Cause = "rerun"
	ByBackfill Cause = "backfill"
	ByRequest  Cause = "request"
	ByParent   Cause = "parent"
)
