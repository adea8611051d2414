package model

// Job says what to run and when. Only Name and Handler are required; a job
// with no trigger runs only by a [Request], by Scheduler.RunNow or as a child.
type Job struct {
	Name        string    `json:"name,omitempty"` // unique in the store, whatever the group
	Group       string    `json:"group,omitempty"`
	Description string    `json:"description,omitempty"`
	Handler     string    `json:"handler"`          // a name given to Scheduler.Handle, or known to the app's workers
	Params      string    `json:"params,omitempty"` // passed to the handler as they are
	Triggers    []Trigger `json:"triggers,omitempty"`

	Missed          MissedPolicy  `json:"missed,omitempty"`
	MissedThreshold Duration      `json:"missedThreshold,omitempty"` // zero means 5 s for SkipMissed, and no bound for RunAllMissed
	Overlap         OverlapPolicy `json:"overlap,omitempty"`
	Timeout         Duration      `json:"timeout,omitempty"`    // of each attempt; zero means none
	Attempts        int           `json:"attempts,omitempty"`   // how often a failing run is tried, counting the first
	Backoff         Duration      `json:"backoff,omitempty"`    // the wait before the second attempt, which then doubles; zero means 1 s
	MaxBackoff      Duration      `json:"maxBackoff,omitempty"` // where the doubling stops; zero means 10 minutes
	AtMostOnce      bool          `json:"atMostOnce,omitempty"` // a run whose node or worker dies fails instead of starting again
	Children        []string      `json:"children,omitempty"`   // jobs that start when a run succeeds
	Join            bool          `json:"join,omitempty"`       // as a child, run once per flow, when all its parents in that flow have succeeded

	// Concurrency is how many runs may be under way at once in the whole cluster.
	// Zero means 100 for requests, and no limit for other runs.
	Concurrency int `json:"concurrency,omitempty"`
	// Rate is how many attempts may start in the whole cluster in any window of
	// time, whatever started their runs. Zero means no limit.
	Rate Rate `json:"rate,omitzero"`
	// TenantConcurrency and TenantRate are as Concurrency and Rate, for the requests
	// of each tenant. Zero means that a tenant has no limit of its own.
	TenantConcurrency int  `json:"tenantConcurrency,omitempty"`
	TenantRate        Rate `json:"tenantRate,omitzero"`

	Owner            string   `json:"owner,omitempty"`            // who answers for the job; alerts and pages name them
	Channels         []string `json:"channels,omitempty"`         // where its alerts go: names of channels, or e-mail addresses
	ExpectedDuration Duration `json:"expectedDuration,omitempty"` // a run that takes longer raises an alert

	App     string  `json:"app,omitempty"`     // if set, that app's remote workers run the job
	Routing Routing `json:"routing,omitempty"` // needs App
	Block   Block   `json:"block,omitempty"`   // needs App

	// Paused, if true, makes Put pause the job. Put never resumes one.
	Paused bool `json:"paused,omitempty"`
	// Version counts the changes to the fields above, Paused aside. If it is not
	// zero, Put fails with ErrConflict unless it is the stored version.
	Version int64 `json:"version,omitempty"`
}

// MissedPolicy says what becomes of planned times that have passed.
type MissedPolicy string

// The empty policy means RunLatestMissed.
const (
	RunLatestMissed MissedPolicy = "latest" // one late run stands for all of them
	RunAllMissed    MissedPolicy = "all"    // each gets its run, oldest first, unless it is over MissedThreshold old
	SkipMissed      MissedPolicy = "skip"   // as latest, but no run at all if over MissedThreshold late
)

// OverlapPolicy says what happens when a job is due while it runs on any node.
// A run lasts until its last attempt has ended.
type OverlapPolicy string

// The empty policy means WaitOverlap.
const (
	WaitOverlap    OverlapPolicy = "wait"    // times that pass meanwhile count as missed
	SkipOverlap    OverlapPolicy = "skip"    // the new run is recorded as skipped
	AllowOverlap   OverlapPolicy = "allow"   // both run
	ReplaceOverlap OverlapPolicy = "replace" // the old run is canceled; the new one starts when it has ended
)

// Routing says which of an app's workers gets a run.
type Routing string

// The empty routing means RouteRound.
const (
	RouteRound           Routing = "round"
	RouteFirst           Routing = "first"
	RouteLast            Routing = "last"
	RouteRandom          Routing = "random"
	RouteConsistentHash  Routing = "consistent-hash"
	RouteLeastFrequently Routing = "least-frequently-used"
	RouteLeastRecently   Routing = "least-recently-used"
	RouteFailover        Routing = "failover"  // the first that answers
	RouteBusyover        Routing = "busyover"  // the first that is not running this job
	RouteBroadcast       Routing = "broadcast" // one shard to each
)

// Routings lists every routing, the default first.
func Routings() []Routing {
	return []Routing{
		RouteRound, RouteFirst, RouteLast, RouteRandom, RouteConsistentHash,
		RouteLeastFrequently, RouteLeastRecently, RouteFailover, RouteBusyover, RouteBroadcast,
	}
}

// Block says what one worker does with a run of a job that it is already
// running, as [AllowOverlap] lets happen.
type Block string

// The empty value means BlockSerial.
const (
	BlockSerial  Block = "serial"  // queues it
	BlockDiscard Block = "discard" // refuses it
	BlockCover   Block = "cover"   // kills the earlier run
	// BlockParallel starts it beside the earlier run. A Java executor cannot, and queues it.
	BlockParallel Block = "parallel"
)
