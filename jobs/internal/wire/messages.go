// Package wire is xxl-job's HTTP protocol, in both directions: its messages, a
// [Client] that sends them and the helpers that answer them.
//
// It covers releases 2.2 to 3.4 and the 3.5 development branch. Where these
// spell a field differently, it writes every spelling and reads any.
package wire

import "encoding/json"

// The headers that carry credentials.
const (
	TokenHeader = "XXL-JOB-ACCESS-TOKEN"
	AppHeader   = "XXL-JOB-APPNAME"
)

// The codes of replies and results.
const (
	CodeSuccess = 200
	CodeFailure = 500
	CodeTimeout = 502
)

// What a worker serves.
const (
	PathBeat     = "beat"
	PathIdleBeat = "idleBeat"
	PathRun      = "run"
	PathTrigger  = "trigger" // 3.5's name for PathRun
	PathKill     = "kill"
	PathLog      = "log"
	PathMissing  = "missing" // Go workers only
	PathRuns     = "runs"    // Go workers only
)

// What a center serves.
const (
	PathRegister   = "api/registry"
	PathDeregister = "api/registryRemove"
	PathCallback   = "api/callback"
	PathDraining   = "api/draining" // Punctual centers only
)

// What a worker does with a run whose job is still busy there.
const (
	BlockSerial  = "SERIAL_EXECUTION"
	BlockDiscard = "DISCARD_LATER"
	BlockCover   = "COVER_EARLY"
)

// GlueBean marks a run of a registered handler. Every other glue type carries
// source code, which Punctual neither sends nor runs.
const GlueBean = "BEAN"

// RegistryGroup is the only group that workers register in.
const RegistryGroup = "EXECUTOR"

// Registration is the body of a worker's calls to register, to deregister and to say
// that it is draining.
type Registration struct {
	Group   string `json:"registryGroup"`
	App     string `json:"registryKey"`
	Address string `json:"registryValue"`
	// Go marks a worker of package xxl. It takes batches. After it has deregistered, it
	// calls PathDraining for as long as it still has attempts.
	Go bool `json:"punctual,omitempty"`
}

// RunRequest starts one attempt.
type RunRequest struct {
	JobID          int32  `json:"jobId"`
	Handler        string `json:"executorHandler"`
	Params         string `json:"executorParams"`
	Block          string `json:"executorBlockStrategy"`
	TimeoutSeconds int32  `json:"executorTimeout"`
	AttemptID      int64  `json:"logId"`
	Time           int64  `json:"logDateTime"` // of the hand-off, in Unix milliseconds
	GlueType       string `json:"glueType"`
	GlueUpdated    int64  `json:"glueUpdatetime"`
	Shard          int32  `json:"broadcastIndex"`
	Shards         int32  `json:"broadcastTotal"`

	// Only Punctual sends and reads these.
	Job     string `json:"jobName,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
	Planned int64  `json:"planned,omitempty"` // Unix milliseconds
	RunID   int64  `json:"run,omitempty"`     // the run that this is an attempt of
	Parent  int64  `json:"parent,omitempty"`
	Key     string `json:"key,omitempty"`
	Tenant  string `json:"tenant,omitempty"`
	// TraceParent names the span that asked for the run, as the W3C header does.
	TraceParent string `json:"traceparent,omitempty"`
	// Concurrent lets the attempt run beside others of its job, whatever Block says.
	Concurrent bool `json:"concurrent,omitempty"`
}

// AttemptKey names the attempt.
func (r RunRequest) AttemptKey() AttemptKey { return AttemptKey{r.AttemptID, r.Time} }

// MaxRuns is how many runs one call of [PathRuns] may carry.
const MaxRuns = 1000

// JobRequest names the job of an idle beat or a kill.
type JobRequest struct {
	JobID int32 `json:"jobId"`
	// These narrow a kill to one attempt. Java workers ignore them.
	AttemptID int64 `json:"logId,omitempty"`
	Time      int64 `json:"logDateTime,omitempty"`
}

// AttemptKey names an attempt by its ID and the time of its hand-off, in Unix
// milliseconds. The ID alone is not enough, since a center whose database was restored
// or replaced may use it again.
type AttemptKey struct {
	AttemptID int64 `json:"logId"`
	Time      int64 `json:"logDateTime"`
}

// LogRequest asks for a run's log, from a line that counts from 1.
type LogRequest struct {
	AttemptID int64 `json:"logId"`
	Time      int64 `json:"logDateTime"`
	OldTime   int64 `json:"logDateTim"` // the spelling before 3.5
	From      int   `json:"fromLineNum"`
}

// LogPage holds the lines From to To. To is below From if there are none.
type LogPage struct {
	From int    `json:"fromLineNum"`
	To   int    `json:"toLineNum"`
	Text string `json:"logContent"`
	End  bool   `json:"isEnd"`
	// Plain, from a Go worker, says that Text has none of Java's <br> tags.
	Plain bool `json:"plain,omitempty"`
}

// Declined says why a Go worker refused one run of a batch.
type Declined struct {
	Index   int    `json:"index"`
	Message string `json:"msg"`
}

// Pulse is what a Go worker adds to its reply to a beat. A Java worker's is zero.
type Pulse struct {
	IsGo     bool         `json:"punctual,omitempty"` // it is a worker of package xxl, and so serves PathMissing
	Batches  bool         `json:"batches,omitempty"`  // it serves PathRuns, and heeds RunRequest.Concurrent
	Stopping bool         `json:"stopping,omitempty"`
	Handlers []string     `json:"handlers,omitempty"`
	Stuck    []AttemptKey `json:"stuck,omitempty"` // attempts that were told to stop a while ago, and still run
}

type status struct {
	Code    int    `json:"code"`
	Message string `json:"msg,omitempty"`
}

// envelope wraps every reply. The payload is under "content" before release 3.3, and
// under "data" from then on.
type envelope struct {
	status
	Content json.RawMessage `json:"content,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
	Pulse
}
