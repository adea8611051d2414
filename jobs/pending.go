// Package jobs runs durable jobs.
package jobs

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
)

// This file holds the signatures whose bodies are still being written.

var errPending = errors.New("jobs: not implemented yet")

// Store is a database from sqlstore.Open.
type Store interface{ Close() error }

// Scheduler manages the jobs of a store and, during Run, is a node that runs them.
// Every method but Run works whether or not Run has been called.
type Scheduler struct{}

// Option configures a Scheduler.
type Option func(*Scheduler)

func NewScheduler(Store, ...Option) *Scheduler         { return &Scheduler{} }
func WithClock(clockwork.Clock) Option                 { return nil }
func WithLogger(*slog.Logger) Option                   { return nil }
func WithErrorHandler(errorhandling.Handler) Option    { return nil }
func WithListener(facade.Listener) Option              { return nil }
func WithMiddleware(...facade.Middleware) Option       { return nil }
func WithNodeName(string) Option                       { return nil }
func WithWorkers(n int) Option                         { return nil }
func WithRetention(age time.Duration, runs int) Option { return nil }
func WithDrainTimeout(time.Duration) Option            { return nil }

// Handler is the body of a job.
type Handler = func(ctx context.Context, run Run) error

// SetMessage sets the message that is recorded if the handler with this context succeeds.
func SetMessage(ctx context.Context, message string) {}

func (*Scheduler) Handle(name string, handler Handler) {}
func (*Scheduler) Run(ctx context.Context) error       { return errPending }

// WaitStarted returns once Run has started, or with the error that kept it from starting.
func (*Scheduler) WaitStarted(ctx context.Context) error { return errPending }

// OnEnd adds a hook that hears of each run whose end this scheduler has stored,
// in whatever state. State Failed is the final failure.
func (*Scheduler) OnEnd(hook func(Run)) {}

// Now is the time on the scheduler's clock.
func (*Scheduler) Now() time.Time { return time.Time{} }

// Ping reports whether the store answers.
func (*Scheduler) Ping(ctx context.Context) error { return errPending }

// Put stores all of the jobs or none. Refusals are *FieldError values, joined.
func (*Scheduler) Put(ctx context.Context, jobs ...Job) error { return errPending }

// PutOptions vary what Apply does.
type PutOptions struct {
	DryRun     bool // check and report, but store nothing
	CreateOnly bool // fail with ErrConflict if a job exists
}

// Change is what Apply did to one job.
type Change struct {
	Job     string `json:"job"`
	Action  Action `json:"action"`
	Version int64  `json:"version"`
}

// Action is a kind of Change.
type Action string

// The kinds of change.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
)

// Apply is Put with options, and says what became of each job.
func (*Scheduler) Apply(ctx context.Context, options PutOptions, jobs ...Job) ([]Change, error) {
	return nil, errPending
}
func (*Scheduler) Get(ctx context.Context, name string) (JobInfo, error) {
	return JobInfo{}, errPending
}
func (*Scheduler) Delete(ctx context.Context, names ...string) error   { return errPending }
func (*Scheduler) Pause(ctx context.Context, names ...string) error    { return errPending }
func (*Scheduler) Resume(ctx context.Context, names ...string) error   { return errPending }
func (*Scheduler) PauseGroup(ctx context.Context, group string) error  { return errPending }
func (*Scheduler) ResumeGroup(ctx context.Context, group string) error { return errPending }

// RunNow queues a run, even of a paused job. The overlap policy applies.
func (*Scheduler) RunNow(ctx context.Context, name string) (Run, error) { return Run{}, errPending }
func (*Scheduler) RunNowWith(ctx context.Context, name, params string) (Run, error) {
	return Run{}, errPending
}

// Cancel ends a waiting run at once, and asks a running one to stop. ErrEnded if it has ended.
func (*Scheduler) Cancel(ctx context.Context, runID int64) error { return errPending }

func (*Scheduler) PutCalendar(ctx context.Context, calendar Calendar) error { return errPending }
func (*Scheduler) Calendars(ctx context.Context) ([]Calendar, error)        { return nil, errPending }
func (*Scheduler) DeleteCalendar(ctx context.Context, name string) error    { return errPending }

// Preview checks a trigger and gives its next n times.
func (*Scheduler) Preview(ctx context.Context, trigger Trigger, n int) (Preview, error) {
	return Preview{}, errPending
}

// JobQuery selects jobs. Zero fields select all.
type JobQuery struct {
	Search  string // part of the name, group, handler, app or description, in any case
	Group   string
	Apps    []string // nil means all, and empty none; "" stands for jobs with no app
	Paused  *bool    // by itself or with its group
	Failing bool     // only jobs whose last outcome was a failure
	After   string   // the Next of the page before
	Limit   int
}

// JobPage is a page of jobs, by name.
type JobPage struct {
	Jobs []JobInfo `json:"jobs"`
	Next string    `json:"next,omitempty"` // empty on the last page
}

func (*Scheduler) List(ctx context.Context, query JobQuery) (JobPage, error) {
	return JobPage{}, errPending
}

// Failing lists jobs whose last outcome was a failure, latest first. apps is as in JobQuery.
func (*Scheduler) Failing(ctx context.Context, apps []string, limit int) ([]JobInfo, error) {
	return nil, errPending
}

// Upcoming lists jobs by their next time.
func (*Scheduler) Upcoming(ctx context.Context, apps []string, limit int) ([]JobInfo, error) {
	return nil, errPending
}

// Groups and Apps list the names that jobs use, sorted, at most MaxPage.
func (*Scheduler) Groups(ctx context.Context) ([]string, error) { return nil, errPending }
func (*Scheduler) Apps(ctx context.Context) ([]string, error)   { return nil, errPending }

// Counts are totals at one moment.
type Counts struct {
	Jobs    int `json:"jobs"`
	Paused  int `json:"paused"`
	Failing int `json:"failing"`
	Running int `json:"running"` // runs, the retrying included
	Queued  int `json:"queued"`
}

func (*Scheduler) Counts(ctx context.Context, apps []string) (Counts, error) {
	return Counts{}, errPending
}

// RunQuery selects runs. Zero fields select all.
type RunQuery struct {
	Job      string
	Apps     []string // as in JobQuery
	States   []State
	From, To time.Time // From <= Planned < To
	After    string    // the Next of the page before
	Limit    int
}

// RunPage is a page of runs, the latest planned time first.
type RunPage struct {
	Runs []Run  `json:"runs"`
	Next string `json:"next,omitempty"` // empty on the last page
}

func (*Scheduler) Runs(ctx context.Context, query RunQuery) (RunPage, error) {
	return RunPage{}, errPending
}
func (*Scheduler) GetRun(ctx context.Context, id int64) (Run, error) { return Run{}, errPending }

// Attempts lists a run's attempts and shards, oldest first.
func (*Scheduler) Attempts(ctx context.Context, runID int64) ([]Attempt, error) {
	return nil, errPending
}
func (*Scheduler) GetAttempt(ctx context.Context, id int64) (Attempt, error) {
	return Attempt{}, errPending
}

// RecentRuns gives the latest n runs of each job, latest first.
func (*Scheduler) RecentRuns(ctx context.Context, names []string, n int) (map[string][]Run, error) {
	return nil, errPending
}

// StatsQuery selects a stretch of history.
type StatsQuery struct {
	Apps     []string // as in JobQuery
	From, To time.Time
	Step     time.Duration // whole minutes (kept for two days) or whole hours
}

// Bucket sums up the runs that ended in one step.
type Bucket struct {
	Start        time.Time `json:"start"`
	Succeeded    int64     `json:"succeeded"`
	Failed       int64     `json:"failed"`
	Canceled     int64     `json:"canceled"`
	Skipped      int64     `json:"skipped"`
	Missed       int64     `json:"missed"`
	MeanLateness Duration  `json:"meanLateness"`
	MaxLateness  Duration  `json:"maxLateness"`
}

// Stats gives one bucket per step, empty ones included, oldest first.
func (*Scheduler) Stats(ctx context.Context, query StatsQuery) ([]Bucket, error) {
	return nil, errPending
}

// Node is a scheduler that is running.
type Node struct {
	Name     string    `json:"name"`
	Started  time.Time `json:"started"`
	Seen     time.Time `json:"seen"`
	Handlers []string  `json:"handlers"`
	Remote   bool      `json:"remote"` // takes the jobs that have an App
	Draining bool      `json:"draining"`
	Running  int       `json:"running"`
}

func (*Scheduler) Nodes(ctx context.Context) ([]Node, error) { return nil, errPending }

// HandleRemote makes this node take every job that has an App.
//
// The handler picks workers, calls HandOff, and only then sends. If it returns
// an error, the attempt fails, with every shard that is still open: so it
// returns nil whenever a worker may have accepted. Job.Timeout is left to the worker.
func (*Scheduler) HandleRemote(handler func(ctx context.Context, d *Dispatch) error) {}

// Dispatch is an attempt on its way to remote workers.
type Dispatch struct {
	Run   Run // Run.Params, not Job.Params, are the ones to send
	Job   Job // read only
	JobID int32
}

// HandOff stores that the attempt is now worker's. From then on it belongs to no
// node and ends only by Complete. ErrEnded or ErrCanceled: do not send.
func (*Dispatch) HandOff(ctx context.Context, worker string) (Attempt, error) {
	return Attempt{}, errPending
}

// HandOffShards is HandOff with one shard per worker. On a retry, only the shards
// that failed are returned: they keep index and total, and go to workers[shard%len(workers)].
func (*Dispatch) HandOffShards(ctx context.Context, workers []string) ([]Attempt, error) {
	return nil, errPending
}

// Reassign moves an open attempt, with its ID, to another worker.
func (*Scheduler) Reassign(ctx context.Context, attemptID int64, worker string) error {
	return errPending
}

// Result is the outcome of an attempt that was handed off.
type Result struct {
	AttemptID int64
	App       string // if set, the result counts only for an attempt of this app
	Worker    string // if set, only while the attempt is this worker's
	State     State  // Succeeded, Failed, Canceled or Skipped; Failed counts as Canceled after Cancel
	Message   string
	Permanent bool // a failure that is not worth retrying
}

// Complete stores results, from any node, and reports for each whether it
// counted: unknown, foreign and repeated ones do not. Concurrent calls share a transaction.
func (*Scheduler) Complete(ctx context.Context, results ...Result) ([]bool, error) {
	return nil, errPending
}

// HandedOffQuery selects open attempts. Zero fields select all.
type HandedOffQuery struct {
	App       string
	Worker    string
	Canceling bool      // only those asked to stop; cheap enough to poll
	Before    time.Time // only those started before
}

// HandedOff lists all matching open attempts that workers hold, oldest run first.
func (*Scheduler) HandedOff(ctx context.Context, query HandedOffQuery) ([]Attempt, error) {
	return nil, errPending
}

// Records is a small key-value table in the scheduler's store.
type Records struct{}

// Record is an entry of Records.
type Record struct {
	Key     string // at most 1,024 bytes
	Value   []byte // at most 1 MiB
	Version int64
	Expires time.Time // zero means never
}

// RecordQuery selects records, in the byte order of their keys.
type RecordQuery struct {
	Prefix  string
	After   string // the last key of the page before
	Reverse bool
	Limit   int
}

func (*Scheduler) Records(namespace string) Records { return Records{} }

// Get fails with ErrNotFound if the record is absent or has expired.
func (Records) Get(ctx context.Context, key string) (Record, error) { return Record{}, errPending }

// Put stores r if r.Version is the stored version, or is zero and there is none;
// else ErrConflict. It returns the new version.
func (Records) Put(ctx context.Context, r Record) (int64, error) { return 0, errPending }

// Set stores r whatever its version.
func (Records) Set(ctx context.Context, r Record) error { return errPending }

// Delete removes a record, if it is there.
func (Records) Delete(ctx context.Context, key string) error                  { return errPending }
func (Records) List(ctx context.Context, query RecordQuery) ([]Record, error) { return nil, errPending }
