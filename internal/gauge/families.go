package gauge

// Family describes a metric. It has one series for each set of label values.
type Family struct {
	Name, Help string
	Labels     []string
	Counter    bool // true for a Prometheus counter, which only rises
}

// All lists the families below, for a collector to describe to its registry.
var All []*Family

func define(name, help string, labels ...string) *Family {
	family := &Family{Name: "punctual_" + name, Help: help, Labels: labels}
	All = append(All, family)
	return family
}

func defineCounter(name, help string, labels ...string) *Family {
	family := define(name, help, labels...)
	family.Counter = true
	return family
}

// The families that a jobs.Scheduler reports. No label may be a tenant or a job,
// because there can be any number of those.
var (
	QueueDepth      = define("queue_depth", "Runs and requests that are due and have not started.", "handler", "app")
	OldestDueAge    = define("oldest_due_age_seconds", "How long the oldest run or request that has not started has been due.", "handler", "app")
	StuckRuns       = define("stuck_runs", "Runs that were told to stop, and whose handlers have not returned.", "handler", "app")
	RateWait        = defineCounter("rate_wait_seconds_total", "How long rates have held back the attempts that this node has started.", "handler", "app")
	WaitingRequests = define("waiting_requests", "Requests that have yet to start, due or not.")
	FailingJobs     = define("failing_jobs", "Jobs that have failed since their last success.")
	NodeRuns        = define("node_runs", "Runs that this node holds.")
	NodeRunLimit    = define("node_run_limit", "The most runs that this node may hold.")
	StoreWritable   = define("store_writable", "1 if the database can be written, else 0.")
	StoreBlocked    = define("store_blocked", "1 while a long transaction of another session is in the scheduler's way.")
)

// The families that a center.Center reports. An alert.Alerts reports the last two.
var (
	AppWorkers    = define("app_workers", "An app's remote workers, by whether they answer this center.", "app", "state")
	RefusedCalls  = defineCounter("worker_calls_refused_total", "Calls of workers that this center turned away, for a wrong token or a bad request.")
	AlertsWaiting = define("alerts_waiting", "Alerts that have yet to reach a channel.", "channel")
	AlertsFailing = define("alerts_failing", "Alerts that have yet to reach a channel, and have been tried at least once.", "channel")
)
