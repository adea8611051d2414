package center_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
)

func TestWebhookHearsOfTheFinalFailure(t *testing.T) {
	t.Parallel()
	type body struct {
		Event, Text string
		Run         jobs.Run
	}
	var calls atomic.Int32
	got := make(chan body, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/hook", r.URL.Path, "redirects are not followed")
		if calls.Add(1) == 1 {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
			return
		}
		var b body
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&b))
		got <- b
	}))
	defer hook.Close()

	r := newRig(t, center.WithWebhook(hook.URL+"/hook"))
	r.startJava("a:1").on("run", refuse("<!channel>"))
	r.put(jobs.Job{Params: "secret", Attempts: 2, Backoff: jobs.Duration(time.Millisecond), Triggers: []jobs.Trigger{jobs.At(time.Now())}})
	select {
	case b := <-got:
		assert.Equal(t, "run.failed", b.Event)
		assert.Contains(t, b.Text, "&lt;!channel&gt;")
		assert.Contains(t, b.Run.Message, "<!channel>")
		assert.Equal(t, 2, b.Run.Attempt)
		assert.Empty(t, b.Run.Params)
	case <-time.After(30 * time.Second):
		t.Fatal("no call of the webhook")
	}
	r.stop()
	assert.EqualValues(t, 2, calls.Load())
}
