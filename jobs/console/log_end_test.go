package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
	"github.com/punctual/punctual/jobs/internal/remote"
)

func TestTheStoredEndOfALogIsShownAsSuch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	worker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"code":200}`)) }))
	t.Cleanup(worker.Close)
	c := r.signIn("root", console.Admin)
	c.post("/new-app", "name", "fixed", "addresses", worker.URL).is(http.StatusSeeOther)
	r.put(jobs.Job{Name: "a", App: "fixed", Handler: "h"})
	id := r.runUntil("a", jobs.Running).ID
	require.Eventually(t, func() bool { // once it has been handed off
		counted, err := remote.For(r.Scheduler).Complete(t.Context(), remote.Result{AttemptID: id, State: jobs.Failed, LogEnd: "disk full\n"})
		return err == nil && counted[0]
	}, patience, 5*time.Millisecond)
	worker.Close()

	path := fmt.Sprintf("/runs/%d/log", id)
	r.api.get("/api/v1"+path).is(http.StatusOK).has("disk full", "endOnly")
	c.get(path).is(http.StatusOK).has("disk full", "only its end", `"done":true`)

	b := newBrowser(r)
	b.takeSession(c)
	b.open(fmt.Sprint("/runs/", id))
	b.sees("#log", "disk full", "only its end")
	b.screenshot("log-end")
}
