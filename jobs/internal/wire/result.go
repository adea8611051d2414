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
	AttemptKey
	Code    int    `json:"handleCode"`
	Message string `json:"handleMsg,omitempty"`

	// xxl-job's protocol has no fields for these. A Go worker sends them as extras. For
	// a Java worker, they are read from the wording of Message.
	Reason         string `json:"punctual,omitempty"`
	Unstarted      bool   `json:"unstarted,omitempty"` // the handler was never called
	PostponeMillis int64  `json:"postpone,omitempty"`

	// LogEnd is the end of a failed attempt's log. Only a Go worker sends it.
	LogEnd string `json:"logEnd,omitempty"`
}

// The reasons for a failure.
const (
	ReasonFailed    = "failed"    // the handler failed; the wording of the message decides nothing
	ReasonPermanent = "permanent" // the handler failed, and a retry would not help
	ReasonPostponed = "postponed"
	ReasonCovered   = "covered" // a newer attempt has replaced it, under BlockCover
	ReasonStopped   = "stopped" // the worker stopped; the handler is not running, and did not finish

	// ReasonMayHaveFinished is from a Go worker that stopped. The handler returned no
	// error after its context had ended, so it may or may not have done all of its work.
	ReasonMayHaveFinished = "may-have-finished"
	// ReasonKilledByStop is from a Java worker that is stopping. It has interrupted the
	// handler, which may have finished all the same, or may even be running still.
	ReasonKilledByStop = "killed-by-stop"
)

// The wording by which a Java worker's failures can be told apart.
const (
	javaCovered   = "block strategy effect"
	javaUnstarted = "[job not executed, in the job queue, killed.]"
	javaStopping  = "web container destroy"
	// javaPostpone, with a duration after it, is how a Java handler postpones its run.
	javaPostpone = "punctual:postpone"
)

// readWording fills in the extras of a Java worker's failure from its message.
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
	case strings.HasPrefix(message, javaStopping):
		r.Reason = ReasonKilledByStop
	case postpones:
		d, err := human.Duration(wait)
		if err != nil {
			r.Message = "cannot postpone: " + err.Error()
			return
		}
		r.Reason, r.PostponeMillis = ReasonPostponed, d.Milliseconds()
	}
}

// spelledResult is a Result as it is sent: with the field names of older releases
// beside the new ones.
type spelledResult struct {
	Result
	OldTime    int64  `json:"logDateTim"`
	OldOutcome status `json:"executeResult"`
}

// resultList is the body of a callback in release 3.5. Earlier releases send the bare
// array.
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

// ReadResults reads the body of a callback, in the form of any release, and passes
// each result to take as soon as it is decoded. It stops at take's first error, and
// wraps it.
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
