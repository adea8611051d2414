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

// Registration announces or withdraws a worker.
type Registration struct {
	Group   string `json:"registryGroup"`
	App     string `json:"registryKey"`
	Address string `json:"registryValue"`
	// Go marks a worker that takes batches, and calls PathDraining for as long as
	// it has runs left after it has withdrawn.
	Go bool `json:"punctual,omitempty"`
}

// RunRequest starts one attempt.
type RunRequest struct {
	JobID          int32  `json:"jobId"`
	Handler        string `json:"executorHandler"`
	Params         string `json:"executorParams"`
	Block          string `json:"executorBlockStrategy"`
	TimeoutSeconds int32  `json:"executorTimeout"`
	RunID          int64  `json:"logId"`
	Time           int64  `json:"logDateTime"` // Unix milliseconds
	GlueType       string `json:"glueType"`
	GlueUpdated    int64  `json:"glueUpdatetime"`
	Shard          int32  `json:"broadcastIndex"`
	Shards         int32  `json:"broadcastTotal"`

	// Only Punctual sends and reads these.
	Job     string `json:"jobName,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
	Planned int64  `json:"planned,omitempty"` // Unix milliseconds
	Run     int64  `json:"run,omitempty"`     // the run that RunID is an attempt at
	Parent  int64  `json:"parent,omitempty"`
	Key     string `json:"key,omitempty"`
	// Concurrent exempts the attempt from Block: it waits for no other, and none for it.
	Concurrent bool `json:"concurrent,omitempty"`
}

// RunKey names the attempt.
func (r RunRequest) RunKey() RunKey { return RunKey{r.RunID, r.Time} }

// MaxRuns is how many runs one call of [PathRuns] may carry.
const MaxRuns = 1000

// JobRequest names the job of an idle beat or a kill.
type JobRequest struct {
	JobID int32 `json:"jobId"`
	// These narrow a kill to one attempt. Java workers ignore them.
	RunID int64 `json:"logId,omitempty"`
	Time  int64 `json:"logDateTime,omitempty"`
}

// RunKey names an attempt. An ID alone does not: it may come again from a center
// whose database was replaced, but not with the same time of hand-off.
type RunKey struct {
	RunID int64 `json:"logId"`
	Time  int64 `json:"logDateTime"`
}

// LogRequest asks for a run's log, from a line that counts from 1.
type LogRequest struct {
	RunID   int64 `json:"logId"`
	Time    int64 `json:"logDateTime"`
	OldTime int64 `json:"logDateTim"` // the spelling before 3.5
	From    int   `json:"fromLineNum"`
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
	Exact    bool     `json:"punctual,omitempty"` // it serves PathMissing
	Batches  bool     `json:"batches,omitempty"`  // it serves PathRuns, and heeds RunRequest.Concurrent
	Stopping bool     `json:"stopping,omitempty"`
	Handlers []string `json:"handlers,omitempty"`
	Stuck    []RunKey `json:"stuck,omitempty"` // told to stop a while ago, and still running
}

type status struct {
	Code    int    `json:"code"`
	Message string `json:"msg,omitempty"`
}

// envelope wraps every reply. The payload's key changed in 3.3.
type envelope struct {
	status
	Content json.RawMessage `json:"content,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
	Pulse
}
