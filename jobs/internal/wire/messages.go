// Package wire is xxl-job's HTTP protocol, in both directions: its messages, a
// [Client] that sends them and the helpers that answer them.
//
// It covers releases 2.2 to 3.4 and the 3.5 development branch. Where these
// spell a field differently, it writes every spelling and reads any.
package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
)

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
)

// What a center serves.
const (
	PathRegister   = "api/registry"
	PathDeregister = "api/registryRemove"
	PathCallback   = "api/callback"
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
}

// JobRequest names the job of an idle beat or a kill.
type JobRequest struct {
	JobID int32 `json:"jobId"`
	// RunID narrows a kill to one attempt. Java workers ignore it.
	RunID int64 `json:"logId,omitempty"`
}

// RunKey names an attempt. The time tells apart equal ids from a center whose
// database was replaced.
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

// Result is the outcome of one attempt.
type Result struct {
	RunKey
	Code    int    `json:"handleCode"`
	Message string `json:"handleMsg,omitempty"`
	Reason  string `json:"punctual,omitempty"` // from Go workers only
}

// The reasons for a failure that is not the handler's. The protocol has no codes
// for these, so Java workers are known by their wording.
const (
	ReasonCovered = "covered"
	ReasonStopped = "stopped"
)

// Interrupted reports whether the end of the worker's process ended the run.
func (r Result) Interrupted() bool {
	return r.Reason == ReasonStopped || strings.HasPrefix(r.Message, "web container destroy")
}

// Covered reports whether [BlockCover] ended the run.
func (r Result) Covered() bool {
	return r.Reason == ReasonCovered || strings.HasPrefix(r.Message, "block strategy effect")
}

// spelledResult is a Result with the older spellings beside the new.
type spelledResult struct {
	Result
	OldTime    int64  `json:"logDateTim"`
	OldOutcome status `json:"executeResult"`
}

// resultList is 3.5's container; earlier releases send the bare array.
type resultList struct {
	Results []spelledResult `json:"callbackList"`
}

func spell(results []Result) []spelledResult {
	spelled := make([]spelledResult, len(results))
	for i, r := range results {
		spelled[i] = spelledResult{r, r.Time, status{r.Code, r.Message}}
	}
	return spelled
}

// Callback is a batch of results. It decodes from the form of any release.
type Callback []Result

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Callback) UnmarshalJSON(data []byte) error {
	var list resultList
	var err error
	if bytes.HasPrefix(data, []byte("{")) {
		err = json.Unmarshal(data, &list)
	} else {
		err = json.Unmarshal(data, &list.Results)
	}
	*c = make(Callback, len(list.Results))
	for i, r := range list.Results {
		(*c)[i] = Result{
			RunKey:  RunKey{r.RunID, cmp.Or(r.Time, r.OldTime)},
			Code:    cmp.Or(r.Code, r.OldOutcome.Code),
			Message: cmp.Or(r.Message, r.OldOutcome.Message),
			Reason:  r.Reason,
		}
	}
	return err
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
	// Extended, in the reply to a beat, says that the worker serves PathMissing.
	Extended bool `json:"punctual,omitempty"`
}
