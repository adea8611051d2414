package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

const defaultServer = "http://127.0.0.1:8080"

// apiClient calls a center's JSON API.
type apiClient struct{ server string }

// apiError is a center's refusal.
type apiError struct {
	Message string             `json:"error"`
	Fields  []*jobs.FieldError `json:"fields"`
}

func (e *apiError) Error() string { return e.Message }

var apiHTTP = &http.Client{
	Timeout: 3 * time.Minute,
	// The token is for this server alone, and a redirect would turn a POST into a GET.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// call sends body, unless it is nil, and fills reply, unless it is nil.
func (c *apiClient) call(ctx context.Context, method, path string, body, reply any) error {
	token, err := settings.RequiredToken(settings.AdminToken, "the center's admin token")
	if err != nil {
		return err
	}
	server := strings.TrimRight(strings.TrimSpace(cmp.Or(c.server, defaultServer)), "/")
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	var sent bytes.Buffer
	if body != nil {
		if err := writeJSON(&sent, body, ""); err != nil {
			return err
		}
	}
	// The center would hang up while it is being sent, and its reason could be lost.
	if sent.Len() > document.MaxSize {
		return fmt.Errorf("as JSON this is over %d MiB, the most that a center takes at once: split it", document.MaxSize>>20)
	}
	request, err := http.NewRequestWithContext(ctx, method, server+"/api/v1"+path, &sent)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")

	response, err := apiHTTP.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from the center at %s (--server names another): %w", request.URL.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		refused := new(apiError)
		if decoder.Decode(refused) != nil || refused.Message == "" {
			return fmt.Errorf("%s answered %s: is that the center's address?", request.URL.Host, response.Status)
		}
		return refused
	}
	if reply != nil {
		if err := decoder.Decode(reply); err != nil {
			return fmt.Errorf("reading the answer of %s: %w", request.URL.Host, err)
		}
	}
	return nil
}

func (c *apiClient) listJobs(ctx context.Context, query url.Values) ([]jobs.JobInfo, error) {
	all := []jobs.JobInfo{}
	query.Set("limit", strconv.Itoa(jobs.MaxPage))
	for {
		var page jobs.JobPage
		if err := c.call(ctx, http.MethodGet, "/jobs?"+query.Encode(), nil, &page); err != nil {
			return nil, err
		}
		if all = append(all, page.Jobs...); page.Next == "" {
			return all, nil
		}
		query.Set("after", page.Next)
	}
}

func (c *apiClient) waitForRun(ctx context.Context, run jobs.Run) (jobs.Run, error) {
	path := fmt.Sprintf("/runs/%d", run.ID)
	for pause := 20 * time.Millisecond; run.State.Open(); pause = min(2*pause, time.Second) {
		select {
		case <-ctx.Done():
			return run, fmt.Errorf("stopped waiting: run %d goes on", run.ID)
		case <-time.After(pause):
		}
		run = jobs.Run{}
		if err := c.call(ctx, http.MethodGet, path, nil, &run); err != nil {
			return run, err
		}
	}
	return run, nil
}

func writeJSON(w io.Writer, v any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(v)
}
