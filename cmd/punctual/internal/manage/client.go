package manage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/cmd/punctual/internal/jobfile"
	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

// apiClient calls a center's JSON API.
type apiClient struct{ server string }

// apiError is the body with which a center refuses a call.
type apiError struct {
	Message string             `json:"error"`
	Fields  []*jobs.FieldError `json:"fields"`
	status  int
}

func (e *apiError) Error() string { return e.Message }

var apiHTTP = &http.Client{
	Timeout: 3 * time.Minute,
	// Redirects are not followed. One could send the token elsewhere, or turn a POST into a GET.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

const usualJobSize = 256 // bytes of JSON

// call sends body as JSON, and decodes the answer into reply. Either may be nil.
func (c *apiClient) call(ctx context.Context, method, path string, body, reply any) error {
	token, err := settings.RequiredToken(settings.AdminToken, "the center's admin token")
	if err != nil {
		return err
	}
	server, _, _ := strings.Cut(cmp.Or(c.server, settings.DefaultServer), ",") // PUNCTUAL_SERVER is shared with workers, and may list several centers
	server = strings.TrimRight(strings.TrimSpace(server), "/")
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	var sent bytes.Buffer
	switch body := body.(type) {
	case nil:
	case jobfile.File:
		sent.Grow(min(len(body.Jobs)*usualJobSize, document.MaxSize)) // a buffer that grows by doubling peaks at three times the size
		err = body.WriteJSON(&sent)
	default:
		err = writeJSON(&sent, body, "")
	}
	if err != nil {
		return err
	}
	// The center refuses a larger body too. But it closes the connection during the upload,
	// so the user might see a broken pipe and not its reason.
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
		refused := &apiError{status: response.StatusCode}
		if decoder.Decode(refused) != nil || refused.Message == "" {
			return fmt.Errorf("%s answered %s: is that the center's address?", request.URL.Host, response.Status)
		}
		return refused
	}
	if reply != nil && response.StatusCode != http.StatusNoContent {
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
		all = append(all, page.Jobs...)
		if page.Next == "" {
			return all, nil
		}
		query.Set("after", page.Next)
	}
}

func jobPath(name, rest string) string { return "/jobs/" + url.PathEscape(name) + rest }
