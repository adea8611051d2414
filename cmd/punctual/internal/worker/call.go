package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/internal/peer"
	"github.com/punctual/punctual/jobs/xxl"
)

const (
	maxLoggedBody = 1 << 20   // how many bytes of an answer go into the run's log
	maxPause      = time.Hour // the longest that one Retry-After can postpone a run
)

var client = &http.Client{
	// A redirect could lead to a login page that answers 200, or turn a POST into a GET.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
		DisableKeepAlives:   true, // on a reused connection that breaks, net/http would send a GET twice
	},
}

// call makes an HTTP request, and succeeds on a 2xx status. It names only the
// URL's host, since the rest may hold a secret.
func call(ctx context.Context, spec workerfile.Call, run xxl.Run) error {
	request, err := newRequest(ctx, spec, run)
	if err != nil {
		return err
	}
	host := request.URL.Host
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from %s: %w", host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	run.Print(fmt.Sprintf("%s %s: %s", request.Method, host, response.Status))

	body := &output{print: run.Print}
	err = body.copyFrom(io.LimitReader(response.Body, maxLoggedBody))
	if err == nil {
		// Read the rest too: a server that works while it answers may stop if we hang up.
		var rest int64
		rest, err = io.Copy(io.Discard, response.Body)
		if rest > 0 {
			run.Print(fmt.Sprintf("[and %d more bytes]", rest))
		}
	}
	pause := peer.RetryAfter(response.Header.Get("Retry-After"))
	switch class := response.StatusCode / 100; {
	case response.StatusCode == http.StatusTooManyRequests && pause > 0:
		return xxl.Postpone(min(pause, maxPause))
	case class == 3:
		return fmt.Errorf("%s answered %s; redirects are not followed, so put the final URL in the worker file", host, response.Status)
	case class != 2:
		return body.explain(fmt.Errorf("%s answered %s", host, response.Status))
	case err != nil:
		return fmt.Errorf("%s answered %s, and then broke off: %w", host, response.Status, err)
	}
	run.SetMessage(response.Status)
	return nil
}

func newRequest(ctx context.Context, spec workerfile.Call, run xxl.Run) (*http.Request, error) {
	method := http.MethodGet
	if run.Params != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(spec.Method, method), spec.URL, strings.NewReader(run.Params))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "punctual")
	if json.Valid([]byte(run.Params)) {
		request.Header.Set("Content-Type", "application/json")
	} else if run.Params != "" {
		request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	}
	for name, value := range factsOf(run) {
		request.Header.Set("Punctual-"+name, url.PathEscape(value))
	}
	for name, value := range spec.Headers {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host) // net/http sends this field, and not a Host header
	return request, nil
}
