package xxltest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/outside"
	"github.com/punctual/punctual/jobs/internal/wire"
)

// The credentials in every recording.
const (
	App   = "demo-app"
	Token = "test-token"
)

// Releases are the Java workers that were recorded.
var Releases = []string{"2.5.0", "3.4.2", "3.5.0-SNAPSHOT"}

// Exchange is one recorded call.
type Exchange struct {
	Case      string
	Direction string
	Method    string
	Path      string
	Headers   map[string]string
	Request   json.RawMessage
	Status    int
	Response  json.RawMessage
	Millis    int `json:"ms"`
	// ClientParsed is what a Java center made of Response.
	ClientParsed json.RawMessage
}

// Recording reads exchanges-NAME.jsonl from the folder of outside test data that
// PUNCTUAL_SHARED names. Without that variable, it skips the test.
func Recording(t *testing.T, name string) []Exchange {
	t.Helper()
	return outside.Lines[Exchange](t, "xxl-job/exchanges-"+name+".jsonl")
}

// ToWorker reports whether a center made the call.
func (e Exchange) ToWorker() bool { return e.Direction == "centre->executor" }

// Results reads a callback's body.
func Results(t *testing.T, body []byte) (results []wire.Result) {
	t.Helper()
	require.NoError(t, wire.ReadResults(bytes.NewReader(body), func(r wire.Result) error {
		results = append(results, r)
		return nil
	}))
	return results
}

// Reply is an envelope as a Java peer reads it.
type Reply struct {
	Code          int
	Msg           string
	Content, Data json.RawMessage
}

// ParseReply decodes an envelope.
func ParseReply(t *testing.T, body []byte) Reply {
	t.Helper()
	var reply Reply
	require.NoError(t, json.Unmarshal(body, &reply), "%s", body)
	return reply
}

// Play sends the recorded request to handler.
func (e Exchange) Play(t *testing.T, handler http.Handler) Reply {
	t.Helper()
	body := []byte(e.Request)
	var text string // a body that is absent or no JSON is recorded as null or a string
	if json.Unmarshal(body, &text) == nil {
		body = []byte(text)
	}
	request := httptest.NewRequest(e.Method, e.Path, bytes.NewReader(body))
	for name, value := range e.Headers {
		request.Header.Set(name, value)
	}
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	require.Equal(t, http.StatusOK, response.Code, "Java clients accept no other status")
	return ParseReply(t, response.Body.Bytes())
}

// Post sends body to handler with a token.
func Post(t *testing.T, handler http.Handler, path, token, body string) Reply {
	t.Helper()
	quoted, err := json.Marshal(body)
	require.NoError(t, err)
	headers := map[string]string{"XXL-JOB-ACCESS-TOKEN": token}
	return Exchange{Method: http.MethodPost, Path: path, Headers: headers, Request: quoted}.Play(t, handler)
}
