package jobs

import "github.com/punctual/punctual/jobs/model"

// These types are declared in package [model], so that every layer uses the same ones.
// Their fields and methods are described there.
type (
	// Job says what to run and when. See [model.Job] for its fields.
	Job = model.Job
	// Trigger gives a job planned times. See [model.Trigger] for its fields.
	Trigger = model.Trigger
	// Calendar names times at which triggers do not fire. See [model.Calendar] for its fields.
	Calendar = model.Calendar
	// Request asks for one run of a job. See [model.Request] for its fields.
	Request = model.Request
	// Run is the record of one planned time or request. See [model.Run] for its fields.
	Run = model.Run
	// Attempt is one try at a run. See [model.Attempt] for its fields.
	Attempt = model.Attempt
	// Change is what [Scheduler.Apply] did to one job or calendar. See [model.Change] for its fields.
	Change = model.Change
	// Rate is how many attempts may start in a window of time. See [model.Rate].
	Rate = model.Rate
	// Duration is a time.Duration that is text in JSON and YAML, such as "1h30m".
	Duration = model.Duration

	// State is how far a run or an attempt has come.
	State = model.State
	// Cause is why a run exists.
	Cause = model.Cause
	// MissedPolicy says what becomes of planned times that have passed.
	MissedPolicy = model.MissedPolicy
	// OverlapPolicy says what happens when a job is due while it runs.
	OverlapPolicy = model.OverlapPolicy
	// Routing says which of an app's workers gets a run.
	Routing = model.Routing
	// Block says what one worker does with a run of a job that it is already running.
	Block = model.Block
	// Action is a kind of [Change].
	Action = model.Action
)

// The values of a [State]. A run is open in the first three, and only an attempt has the last.
const (
	Queued      = model.Queued
	Running     = model.Running
	Retrying    = model.Retrying
	Succeeded   = model.Succeeded
	Failed      = model.Failed
	Canceled    = model.Canceled
	Skipped     = model.Skipped
	Missed      = model.Missed
	Interrupted = model.Interrupted
)

// The values of a [Cause].
const (
	ByTrigger  = model.ByTrigger
	ByHand     = model.ByHand
	ByRequest  = model.ByRequest
	ByParent   = model.ByParent
	ByRerun    = model.ByRerun
	ByBackfill = model.ByBackfill
)

// The values of a [MissedPolicy] and of an [OverlapPolicy], each with its default first.
const (
	RunLatestMissed = model.RunLatestMissed
	RunAllMissed    = model.RunAllMissed
	SkipMissed      = model.SkipMissed

	WaitOverlap    = model.WaitOverlap
	SkipOverlap    = model.SkipOverlap
	AllowOverlap   = model.AllowOverlap
	ReplaceOverlap = model.ReplaceOverlap
)

// The values of a [Routing] and of a [Block], each with its default first.
const (
	RouteRound           = model.RouteRound
	RouteFirst           = model.RouteFirst
	RouteLast            = model.RouteLast
	RouteRandom          = model.RouteRandom
	RouteConsistentHash  = model.RouteConsistentHash
	RouteLeastFrequently = model.RouteLeastFrequently
	RouteLeastRecently   = model.RouteLeastRecently
	RouteFailover        = model.RouteFailover
	RouteBusyover        = model.RouteBusyover
	RouteBroadcast       = model.RouteBroadcast

	BlockSerial   = model.BlockSerial
	BlockDiscard  = model.BlockDiscard
	BlockCover    = model.BlockCover
	BlockParallel = model.BlockParallel
)

// The values of an [Action].
const (
	Created   = model.Created
	Updated   = model.Updated
	Unchanged = model.Unchanged
	Deleted   = model.Deleted
)

// States lists the states of a run, the open ones first.
func States() []State { return model.States() }

// Routings lists every routing, the default first.
func Routings() []Routing { return model.Routings() }
