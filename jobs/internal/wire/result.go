package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/punctual/punctual/internal/human"
)

// Result is the outcome of one attempt.
type Result struct {
	RunKey
	Code    int    `json:"handleCode"`
	Message string `json:"handleMsg,omitempty"`

	// The protocol has no codes for these. A Go worker sends them, and for a Java
	// worker they are read from its wording.
	Reason         string `json:"punctual,omitempty"`
	Unstarted      bool   `json:"unstarted,omitempty"` // the handler was never called
	PostponeMillis int64  `json:"postpone,omitempty"`
}

// The reasons for a failure.
const (
	ReasonFailed    = "failed"    // the handler's own doing, whatever the message says
	ReasonPermanent = "permanent" // the same, and not worth retrying
	ReasonPostponed = "postponed"
	ReasonCovered   = "covered" // by BlockCover
	ReasonStopped   = "stopped" // the handler is surely not running, and did not finish
)

// What a Java worker says. It reports a run as killed even if the handler went on
// to finish, so only one that never left the queue counts as stopped.
const (
	javaCovered   = "block strategy effect"
	javaUnstarted = "[job not executed, in the job queue, killed.]"
	// javaPostpone, with a duration after it, is how a Java handler postpones its run.
	javaPostpone = "punctual:postpone"
)

func (r *Result) readWording() {
	if r.Reason != "" || r.Code != CodeFailure {
		return
	}
	message := strings.TrimSpace(r.Message)
	wait, postpones := strings.CutPrefix(message, javaPostpone)
	switch {
	case strings.HasPrefix(message, javaCovered):
		r.Reason = ReasonCovered
	case strings.HasSuffix(message, javaUnstarted):
		r.Reason, r.Unstarted = ReasonStopped, true
	case postpones:
		d, err := human.Duration(wait)
		if err != nil {
			r.Message = "cannot postpone: " + err.Error()
			return
		}
		r.Reason, r.PostponeMillis = ReasonPostponed, d.Milliseconds()
	}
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

func (s spelledResult) read() Result {
	r := s.Result
	r.Time = cmp.Or(r.Time, s.OldTime)
	r.Code = cmp.Or(r.Code, s.OldOutcome.Code)
	r.Message = cmp.Or(r.Message, s.OldOutcome.Message)
	r.readWording()
	return r
}

// ReadResults passes each result of a callback to take as it is read, from the
// form of any release. It stops at take's first error, and wraps it.
func ReadResults(body io.Reader, take func(Result) error) error {
	decoder := json.NewDecoder(body)
	opening, err := decoder.Token()
	if err == nil && opening == json.Delim('{') {
		opening, err = findResultList(decoder)
	}
	if err == nil {
		err = readItems(decoder, opening, func(s spelledResult) error { return take(s.read()) })
	}
	return explain(err)
}

// findResultList skips to the list in a resultList, and returns its first token.
func findResultList(decoder *json.Decoder) (json.Token, error) {
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		if key == "callbackList" {
			return decoder.Token()
		}
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("it has no callbackList")
}
