package wire_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/internal/xxltest"
)

func clientOf(t *testing.T, peer http.HandlerFunc) wire.Client {
	network := xxltest.NewNetwork(t)
	network.Serve("peer:1", peer)
	return wire.Client{Transport: network.Transport, Address: "http://peer:1/", App: "app", Token: "s3cret"}
}

func TestErrorsSayWhetherARunMayHaveStarted(t *testing.T) {
	says := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "http://peer:1/elsewhere")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	for want, c := range map[string]struct {
		peer    http.HandlerFunc
		refused bool
	}{
		"refused: bad [token]":         {says(200, `{"code":500,"msg":"bad s3cret\n\tat Main.java"}`), true},
		"refused: Task not registered": {says(200, `[{"logId":1,"handleCode":500,"handleMsg":"Task not registered"}]`), true},
		"refused: HTTP status 307":     {says(307, ""), true},
		"refused: HTTP status 401":     {says(401, ""), true},

		"HTTP status 504":                            {says(504, ""), false},
		"HTTP status 408":                            {says(408, ""), false},
		"HTTP status 202":                            {says(202, `{"code":200}`), false},
		"the reply has no code":                      {says(200, `{}`), false},
		"the reply is not xxl-job's JSON":            {says(200, `<html>`), false},
		"the reply is over the limit of 65536 bytes": {says(200, strings.Repeat(" ", 1<<20)), false},
		"EOF":                       {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, false},
		"context deadline exceeded": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			var runs atomic.Int32
			client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
				if _, _ = io.ReadAll(r.Body); r.URL.Path == "/idleBeat" {
					wire.Reply(w, nil)
					return
				}
				runs.Add(1)
				c.peer(w, r)
			})
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			require.NoError(t, client.IdleBeat(ctx, 1)) // net/http retries only on a reused connection
			err := client.Run(ctx, wire.PathRun, wire.RunRequest{})
			assert.EqualError(t, err, want)
			_, refused := errors.AsType[*wire.Refusal](err)
			assert.Equal(t, c.refused, refused, want)
			assert.NotErrorIs(t, err, wire.ErrNotSent)
			assert.EqualValues(t, 1, runs.Load(), want)
		})
	}

	client := clientOf(t, nil)
	client.Address = "http://absent:1/"
	assert.ErrorIs(t, client.Run(t.Context(), wire.PathRun, wire.RunRequest{}), wire.ErrNotSent)
}

func TestCallbackReadsEveryRelease(t *testing.T) {
	for _, body := range []string{
		`[{"logId":7,"logDateTim":9,"executeResult":{"code":502,"msg":"late"}}]`,
		`[{"logId":7,"logDateTim":9,"handleCode":502,"handleMsg":"late","executeResult":null}]`,
		` {"other":[{}],"callbackList":[{"logId":7,"logDateTime":9,"handleCode":502,"handleMsg":"late"}]}`,
	} {
		want := []wire.Result{{AttemptKey: wire.AttemptKey{AttemptID: 7, Time: 9}, Code: 502, Message: "late"}}
		assert.Equal(t, want, xxltest.Results(t, []byte(body)))
	}
}

func TestListsAreRefusedWithoutBeingReadToTheEnd(t *testing.T) {
	readOf := func(body string, read func(io.Reader) error) (int, error) {
		reader := strings.NewReader(body)
		err := read(reader)
		return len(body) - reader.Len(), err
	}
	consumed, err := readOf("["+strings.Repeat("0,", 1<<20)+"0]", func(body io.Reader) error {
		return wire.ReadResults(body, func(wire.Result) error { return nil })
	})
	assert.ErrorContains(t, err, "not valid")
	assert.Less(t, consumed, 16<<10)

	consumed, err = readOf("["+strings.Repeat("{},", 1<<20)+"{}]", func(body io.Reader) error {
		_, err := wire.ReadList[wire.RunRequest](body, wire.MaxRuns)
		return err
	})
	assert.ErrorContains(t, err, "limit of 1000")
	assert.Less(t, consumed, 16<<10)
}

func TestJavaWordingIsReadOnlyFromJava(t *testing.T) {
	const queued = "web container destroy and kill the job. [job not executed, in the job queue, killed.]"
	for fields, want := range map[string]wire.Result{
		`"handleMsg":"web container destroy and kill the job. [job running, killed]"`: {Reason: wire.ReasonKilledByStop},
		`"handleMsg":"` + queued + `"`:                     {Reason: wire.ReasonStopped, Unstarted: true},
		`"handleMsg":"` + queued + `","punctual":"failed"`: {Reason: wire.ReasonFailed},
		`"handleMsg":" punctual:postpone 1H 30m\n"`:        {Reason: wire.ReasonPostponed, PostponeMillis: 90 * 60_000},
		`"handleMsg":"punctual:postpone soon"`:             {},
	} {
		got := xxltest.Results(t, []byte(`[{"handleCode":500,`+fields+`}]`))[0]
		got.Code, got.Message = 0, ""
		assert.Equal(t, want, got, fields)
	}
}

func TestCallbackReachesEveryRelease(t *testing.T) {
	const list = `[{"logId":7,"logDateTime":9,"handleCode":200,"handleMsg":"ok","logDateTim":9,"executeResult":{"code":200,"msg":"ok"}}]`
	for _, accepted := range []string{list, `{"callbackList":` + list + `}`} {
		client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if string(body) != accepted || r.Header.Get(wire.AppHeader) != "app" {
				err = errors.New(string(body))
			}
			wire.Reply(w, err)
		})
		assert.NoError(t, client.Callback(t.Context(), []wire.Result{{AttemptKey: wire.AttemptKey{AttemptID: 7, Time: 9}, Code: 200, Message: "ok"}}))
	}
}

func TestEmptyTokenMatchesNothing(t *testing.T) {
	assert.False(t, wire.SameToken("", ""))
	assert.False(t, wire.SameToken("a", "ab"))
	assert.True(t, wire.SameToken("a", "a"))
}
