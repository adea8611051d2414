package model

// Change is what Scheduler.Apply did to one job or one calendar.
type Change struct {
	Job      string `json:"job,omitempty"`
	Calendar string `json:"calendar,omitempty"`
	Action   Action `json:"action"`
	Version  int64  `json:"version,omitempty"` // of a job that was put
}

// Action is a kind of [Change].
type Action string

// The kinds of change.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	Deleted   Action = "deleted"
)
