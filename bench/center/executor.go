package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/punctual/punctual/jobs/xxl"
)

// executor speaks as a Java executor does: it takes one run a call, and reports
// all results that have gathered in one callback. It measures the center's side
// of that protocol, not a JVM.
type executor struct {
	center, token string
	work          xxl.Handler
	results       chan result
}

type result struct {
	ID   int64 `json:"logId"`
	Time int64 `json:"logDateTim"`
	Code int   `json:"handleCode"`
}

func (e *executor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var run struct{ LogID, LogDateTime, Planned int64 }
	if r.URL.Path == "/run" && json.NewDecoder(r.Body).Decode(&run) == nil {
		_ = e.work(r.Context(), xxl.Run{Planned: time.UnixMilli(run.Planned)}) // which only takes notes
		e.results <- result{run.LogID, run.LogDateTime, http.StatusOK}
	}
	_, _ = io.WriteString(w, `{"code":200}`)
}

func (e *executor) serve(ctx context.Context) error {
	server := httptest.NewServer(e)
	defer server.Close()
	registration := fmt.Appendf(nil, `{"registryGroup":"EXECUTOR","registryKey":%q,"registryValue":%q}`, app, server.URL)
	err := e.post("registry", registration)
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case first := <-e.results:
			batch := []result{first}
			for len(e.results) > 0 {
				batch = append(batch, <-e.results)
			}
			body, _ := json.Marshal(batch) // cannot fail for this type
			err = e.post("callback", body)
		}
	}
	return err
}

func (e *executor) post(call string, body []byte) error {
	request, err := http.NewRequest(http.MethodPost, e.center+"/api/"+call, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("XXL-JOB-ACCESS-TOKEN", e.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
