package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
)

const (
	contentType = "application/json;charset=UTF-8"

	maxReply     = 64 << 10
	maxListReply = 2 << 20
	maxLogReply  = 32 << 20 // Java workers send the whole rest of a log at once
)

// ErrNotSent marks a call that failed before there was a connection.
var ErrNotSent = errors.New("cannot connect")

// ErrStopping is how a Go worker refuses a run while it drains.
var ErrStopping = errors.New("the worker is stopping")

// Gone reports whether the peer's host answered that nothing listens at its
// address. The process that did may still be running.
func Gone(err error) bool {
	const refusedOnWindows = syscall.Errno(10061)
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, refusedOnWindows)
}

// Refusal is a peer's answer that it did not do what was asked. Only a Refusal and
// [ErrNotSent] prove that a call had no effect.
type Refusal struct {
	Message string
	status  int // of HTTP
}

func (r *Refusal) Error() string { return "refused: " + r.Message }

// UnknownPath reports whether the peer does not serve the call at all.
func (r *Refusal) UnknownPath() bool {
	return r.status == http.StatusNotFound || strings.Contains(r.Message, "uri-mapping")
}

// Stopping reports whether the refusal is [ErrStopping].
func (r *Refusal) Stopping() bool { return r.Message == ErrStopping.Error() }

// Busy reports whether an attempt was refused under [BlockDiscard]. The protocol has
// no code for that, so this goes by the wording of each kind of worker.
func (r *Refusal) Busy() bool {
	return strings.HasPrefix(r.Message, "block strategy") || r.Message == "There are tasks running"
}

// Client calls one peer. It follows no redirect and never repeats a call that
// may have arrived. Each call's context must carry its time limit.
type Client struct {
	Transport http.RoundTripper
	Address   string // from peer.CleanAddress
	App       string
	Token     string
}

// Beat asks whether a worker is alive.
func (c Client) Beat(ctx context.Context) (Pulse, error) {
	reply, err := exchange(ctx, c, PathBeat, "", maxListReply)
	return reply.Pulse, err
}

// IdleBeat returns a *[Refusal] while the job runs or waits on the worker.
func (c Client) IdleBeat(ctx context.Context, jobID int32) error {
	return send(ctx, c, PathIdleBeat, JobRequest{JobID: jobID})
}

// Run starts an attempt through path: [PathRun] or [PathTrigger].
func (c Client) Run(ctx context.Context, path string, run RunRequest) error {
	return send(ctx, c, path, run)
}

// Runs starts attempts on a Go worker, in order. It returns what [Client.Run]
// would have for each.
func (c Client) Runs(ctx context.Context, runs []RunRequest) []error {
	declined, err := ask[[]Declined](ctx, c, PathRuns, runs, maxListReply)
	errs := slices.Repeat([]error{err}, len(runs))
	for _, d := range declined {
		if err == nil && 0 <= d.Index && d.Index < len(errs) {
			errs[d.Index] = &Refusal{Message: d.Message}
		}
	}
	return errs
}

// Kill stops a job's attempts on a worker.
func (c Client) Kill(ctx context.Context, kill JobRequest) error {
	return send(ctx, c, PathKill, kill)
}

// Log reads a run's log from a line on.
func (c Client) Log(ctx context.Context, run AttemptKey, from int) (LogPage, error) {
	return ask[LogPage](ctx, c, PathLog, LogRequest{run.AttemptID, run.Time, run.Time, from}, maxLogReply)
}

// Missing asks a Go worker which of the attempts it does not have, and so will send no
// result for. The worker then refuses to start those, should they still arrive.
func (c Client) Missing(ctx context.Context, runs []AttemptKey) ([]AttemptKey, error) {
	return ask[[]AttemptKey](ctx, c, PathMissing, runs, maxListReply)
}

// Register announces the worker at address to a center.
func (c Client) Register(ctx context.Context, address string) error {
	return send(ctx, c, PathRegister, Registration{RegistryGroup, c.App, address, true})
}

// Deregister tells a center to send no more attempts to the worker at address.
func (c Client) Deregister(ctx context.Context, address string) error {
	return send(ctx, c, PathDeregister, Registration{RegistryGroup, c.App, address, true})
}

// Draining tells a center that the worker at address, which has deregistered, still
// has attempts.
func (c Client) Draining(ctx context.Context, address string) error {
	return send(ctx, c, PathDraining, Registration{RegistryGroup, c.App, address, true})
}

// Callback reports results to a center. A worker cannot tell the center's release, so
// if the bare array is refused, it sends the results again in the form of 3.5.
func (c Client) Callback(ctx context.Context, results []Result) error {
	spelled := spell(results)
	err := send(ctx, c, PathCallback, spelled)
	if _, refused := errors.AsType[*Refusal](err); refused && send(ctx, c, PathCallback, resultList{spelled}) == nil {
		return nil
	}
	return err
}

func send[M any](ctx context.Context, c Client, path string, message M) error {
	_, err := exchange(ctx, c, path, message, maxReply)
	return err
}

func ask[P, M any](ctx context.Context, c Client, path string, message M, limit int64) (P, error) {
	var payload P
	reply, err := exchange(ctx, c, path, message, limit)
	if err != nil {
		return payload, err
	}
	encoded := reply.Data
	if len(encoded) == 0 || string(encoded) == "null" {
		encoded = reply.Content
	}
	if err := json.Unmarshal(encoded, &payload); err != nil {
		return payload, fmt.Errorf("the reply's payload is not valid: %w", err)
	}
	return payload, nil
}

func exchange[M any](ctx context.Context, c Client, path string, message M, limit int64) (envelope, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return envelope{}, err
	}
	response, err := c.post(ctx, path, body)
	if err != nil {
		return envelope{}, err
	}
	defer response.Body.Close()
	if code := response.StatusCode; turnsAway(code) {
		return envelope{}, &Refusal{fmt.Sprintf("HTTP status %d", code), code}
	} else if code != http.StatusOK { // a proxy may answer 502 or 504 after it has passed the call on
		return envelope{}, fmt.Errorf("HTTP status %d", code)
	}
	body, err = io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return envelope{}, fmt.Errorf("reading the reply: %w", err)
	}
	if int64(len(body)) > limit {
		return envelope{}, fmt.Errorf("the reply is over the limit of %d bytes", limit)
	}
	return c.open(body)
}

// turnsAway reports whether an HTTP status proves that the call did not reach the
// peer's code. 408 and 499 do not: a proxy may send them after it has passed the call
// on.
func turnsAway(code int) bool {
	const clientClosedRequest = 499
	return code >= 300 && code < clientClosedRequest && code != http.StatusRequestTimeout
}

func (c Client) post(ctx context.Context, path string, body []byte) (*http.Response, error) {
	var connecting atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connecting.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connecting.Store(false) },
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Address+path, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	// Header.Set would change the names' upper case, which is how Java peers write them.
	request.Header = http.Header{"Content-Type": {contentType}, TokenHeader: {c.Token}, AppHeader: {c.App}}
	response, err := c.Transport.RoundTrip(request)
	if err != nil && connecting.Load() {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return response, err
}

// open reads a reply's envelope.
func (c Client) open(body []byte) (envelope, error) {
	var reply envelope
	if err := json.Unmarshal(body, &reply); err != nil {
		// The library xxl-job-executor-go refuses an attempt with an array of results, in
		// place of an envelope.
		var first [1]spelledResult
		if json.Unmarshal(body, &first) != nil || first[0].read().Code == CodeSuccess {
			return reply, errors.New("the reply is not xxl-job's JSON")
		}
		result := first[0].read()
		reply.status = status{result.Code, result.Message}
	}
	switch reply.Code {
	case CodeSuccess:
		return reply, nil
	case 0:
		return reply, errors.New("the reply has no code")
	}
	// Java peers append a stack trace, and any peer might echo the token.
	message, _, _ := strings.Cut(reply.Message, "\n")
	return reply, &Refusal{Message: strings.ReplaceAll(message, c.Token, "[token]")}
}
