package ledger

import (
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/jobs/internal/trigger"
)

// Spec is what running a job depends on, with the defaults filled in. jobs.Job
// explains the fields.
type Spec struct {
	Name, Handler, Params string
	Triggers              []trigger.Spec
	Missed                missed.Policy
	Overlap               Overlap
	Timeout               time.Duration
	Retry                 errorhandling.Retry
	Join                  bool
	AtMostOnce            bool
	Children              []string
	Concurrency           int
	Owner                 string
	Channels              []string
	ExpectedDuration      time.Duration
	App, Routing, Block   string
}

// DefaultConcurrency is how many requests of a job run at once if it does not say.
const DefaultConcurrency = 100

// Overlap is jobs.OverlapPolicy.
type Overlap string

// The overlap policies.
const (
	waitOverlap    Overlap = "wait"
	skipOverlap    Overlap = "skip"
	allowOverlap   Overlap = "allow"
	replaceOverlap Overlap = "replace"
)
