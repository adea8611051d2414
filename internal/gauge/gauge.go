// Package gauge carries the state of a durable scheduler or a center to package
// metrics, so that neither has to import the other.
package gauge

import "context"

// Family describes a metric.
type Family struct {
	Name, Help string
	Labels     []string
	Counter    bool // it only ever rises
}

// All lists every family.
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

// Of a scheduler.
var (
	QueueDepth      = define("queue_depth", "Runs and requests that are due and have not started.", "handler", "app")
	OldestDueAge    = define("oldest_due_age_seconds", "How long the first of those has been due.", "handler", "app")
	StuckRuns       = define("stuck_runs", "Runs that were told to stop and go on.", "handler", "app")
	RateWait        = defineCounter("rate_wait_seconds_total", "How long rates have held back the attempts that this node has started.", "handler", "app")
	WaitingRequests = define("waiting_requests", "Requests that have yet to start, due or not.")
	FailingJobs     = define("failing_jobs", "Jobs whose latest run failed.")
	NodeRuns        = define("node_runs", "Runs that this node holds.")
	NodeRunLimit    = define("node_run_limit", "The most runs that this node may hold.")
	StoreWritable   = define("store_writable", "1 if the database can be written, else 0.")
	StoreBlocked    = define("store_blocked", "1 while a long transaction of another session is in the scheduler's way.")
)

// Of a center.
var (
	AppWorkers    = define("app_workers", "An app's remote workers, by whether they answer this center.", "app", "state")
	RefusedCalls  = defineCounter("worker_calls_refused_total", "Calls of workers that this center turned away, for a wrong token or a bad request.")
	AlertsWaiting = define("alerts_waiting", "Alerts that have yet to reach a channel.", "channel")
	AlertsFailing = define("alerts_failing", "Those among them that have been tried.", "channel")
)

// Report takes one value, with the values of its family's labels.
type Report func(family *Family, value float64, labels ...string)

// Reader reports what it can find out. Without the database, that is less.
type Reader func(ctx context.Context, report Report)

// Source is embedded in what has gauges. It adds nothing that a user could call.
type Source struct{ read Reader }

// NewSource returns the source of what read reports.
func NewSource(read Reader) Source { return Source{read} }

func (s Source) reader() Reader { return s.read }

// ReaderOf returns nil unless holder embeds a [Source].
func ReaderOf(holder any) Reader {
	if source, ok := holder.(interface{ reader() Reader }); ok {
		return source.reader()
	}
	return nil
}

// Flag is 1 for true and 0 for false.
func Flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
