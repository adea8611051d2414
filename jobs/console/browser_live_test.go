package console_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

// A page is current, or says that it is not.

func TestBrowserRefreshesWhateverTheUserDoesAndSaysWhenItCannot(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.put(jobs.Job{Name: "broken", App: "billing", Handler: "fail", Params: "connect"})
	b.runUntil("broken", jobs.Failed)
	b.open("/")
	b.until(`document.querySelector(".u-over") !== null`)
	at := b.middleOf(".u-over")
	b.do(chromedp.MouseEvent("mouseMoved", at[0], at[1])) // and the pointer rests there
	b.until(`!document.querySelector(".tip").hidden`)
	evaluate[chromedp.Void](b, `getSelection().selectAllChildren(document.querySelector("#failing .clip"))`)
	b.runUntil("broken", jobs.Failed)
	b.sees("#failing", "2 failures in a row")
	assert.Equal(t, "cannot connect", evaluate[string](b, "getSelection().toString().trim()"))
	assert.Equal(t, 2, evaluate[int](b, `document.querySelectorAll(".chart canvas").length`))
	assert.False(t, evaluate[bool](b, `document.querySelector(".tip").hidden`), "the tooltip outlasts the refresh")

	// The figure leads to the runs that it counts.
	b.put(jobs.Job{Name: "long ago", Handler: "local", Missed: jobs.SkipMissed, Triggers: []jobs.Trigger{jobs.At(time.Now().Add(-3 * time.Hour))}})
	b.load(http.StatusOK, chromedp.Evaluate[chromedp.Void](`document.querySelector(".figures .failed a").click()`))
	b.fill("state", "Any", "time", "Planned")
	b.until(`!/state=|time=/.test(location.search)`)
	b.until(`document.querySelectorAll("tbody tr").length === 2`)

	// A colleague elsewhere gets the same runs from the link.
	link := evaluate[string](b, "location.pathname.slice(4) + location.search")
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "America/Lima"})
	require.NoError(t, err)
	b.open("/jobs")
	b.open(link)
	b.sees("body", "From, Asia/Tokyo", "Times are in America/Lima")
	assert.Equal(t, 2, evaluate[int](b, `document.querySelectorAll("tbody tr").length`))

	b.network.down.Store(true)
	b.fill("from", "2001-01-01")
	b.sees("#stale", "The center does not answer", "may be out of date")
	b.screenshot("stale")
	b.network.down.Store(false)
	b.refresh()
	b.sees("table", "long ago")
	b.until(`document.getElementById("stale").hidden`)
	b.fill("from", "2001-01")
	b.sees("#live", `From, Asia/Tokyo: "2001-01" is not a time`)
}

func TestBrowserKeepsAnEndedRunAndTheUsersCurrent(t *testing.T) {
	b := signedInBrowser(t, console.Admin)
	b.put(jobs.Job{Name: "colorful", App: "billing", Handler: "print", Params: "\x1b[1;32mgreen\x1b[0m 10%\r50%\r\x1b[K100% done"})
	b.open(fmt.Sprint("/runs/", b.runUntil("colorful", jobs.Succeeded).ID))
	b.sees("#log", "100% done")
	assert.NotRegexp(t, "\x1b|50%", evaluate[string](b, `document.getElementById("log").textContent`))
	b.network.down.Store(true)
	b.sees("#stale", "The center does not answer")
	b.network.down.Store(false)

	b.open("/users")
	b.addUser("dana", console.Viewer)
	b.sees("table", "dana")
}

func TestBrowserSaysWhyAJobDoesNotRun(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	yearly := []jobs.Trigger{jobs.Cron("0 0 1 1 *")}
	b.put(jobs.Job{Name: "held", Group: "night", Handler: "local", Paused: true}, jobs.Job{Name: "typo", App: "biling", Handler: "echo", Triggers: yearly})
	require.NoError(t, b.PauseGroup(t.Context(), "night"))
	b.open("/jobs")
	b.sees("table", "with the group night", "No worker")
	assert.NotContains(t, evaluate[string](b, "document.querySelector('table').innerText"), "Active")
	b.follow("Resume")
	b.sees("main", "Resumed held. But held stays paused with its group, night.")
	b.follow("Resume group")
	b.follow("held")
	b.follow("Pause group")
	b.sees("main", "sam paused the group night")
	b.sees("#changes", "paused group night", "resumed group night")
	b.screenshot("group-paused")
	b.api.get("/api/v1/audit?job=held").has(`"action":"paused group"`)

	run, err := b.RunNow(t.Context(), "typo")
	require.NoError(t, err)
	b.open(fmt.Sprint("/runs/", run.ID))
	b.sees("main", "Waiting for a worker", "Gives up at", "The app biling has no live worker")
	b.open("/new-job")
	b.until(`document.querySelector("#handlers [value=echo][label=billing]") !== null`)

	b.open("/jobs/typo")
	require.NoError(t, b.Delete(t.Context(), "typo"))
	b.refresh()
	b.sees("main", `There is no job "typo".`)
}

func TestBrowserTellsAWorkerThatHangsFromACenterThatIsAway(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	hung := make(chan struct{})
	worker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/log") {
			<-hung
		}
		_, _ = w.Write([]byte(`{"code":200}`))
	}))
	t.Cleanup(worker.Close)
	defer close(hung)
	dead := httptest.NewServer(nil)
	dead.Close()
	b.api.send(http.MethodPut, "/api/v1/apps/fixed", map[string][]string{"addresses": {worker.URL, dead.URL}}).is(http.StatusNoContent)
	b.put(jobs.Job{Name: "a", App: "fixed", Handler: "h", Routing: jobs.RouteFailover})

	b.open(fmt.Sprint("/runs/", b.runUntil("a", jobs.Running).ID))
	b.sees("#log", "the worker, which does not answer")
	assert.True(t, evaluate[bool](b, `document.getElementById("stale").hidden`))
	b.open("/")
	b.sees("main", "1 of 2 workers down")
}

func TestAJobsPageIsAboutThatJobAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.startWorker("billing")
	c := r.signIn("root", console.Admin)
	c.get("/apps/biling").is(http.StatusNotFound).has("There is no app")
	c.post("/apps/biling/token").is(http.StatusNotFound)

	c.post("/new-job", "name", "report", "app", "billing", "handler", "fail", "params", "connect", "overlap", "skip").is(http.StatusSeeOther)
	failed := r.runUntil("report", jobs.Failed)
	r.change("report", func(j *jobs.Job) { j.Handler = "step" })
	running := r.runUntil("report", jobs.Running)
	for range 13 {
		r.runUntil("report", jobs.Skipped)
	}
	c.get("/").has("cannot connect", fmt.Sprint("/runs/", failed.ID))

	require.NoError(t, r.Cancel(t.Context(), running.ID))
	r.await(running.ID, jobs.Canceled)
	c.post("/jobs/report/delete").is(http.StatusSeeOther)
	r.put(jobs.Job{Name: "report", Handler: "local"})
	c.get("/jobs/report").has("This job has not run yet.", "Nobody has changed this job")
	assert.NotContains(t, c.get(fmt.Sprint("/runs/", failed.ID)).body, "Open job")
}

func TestBrowserShowsARunThatIsStuck(t *testing.T) {
	b := signedInBrowser(t, console.Viewer)
	release := make(chan struct{})
	defer close(release)
	b.Handle("deaf", func(context.Context, jobs.Run) error { <-release; return nil })
	b.put(jobs.Job{Name: "hangs", Handler: "deaf"})
	b.runUntil("hangs", jobs.Running)
	// This is what a node does, but only once a handler has ignored it for ten seconds.
	db, err := sql.Open("sqlite", "file:"+b.db+"?_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec("UPDATE punctual_open_runs SET stuck = 1")
	require.NoError(t, err)

	b.refresh()
	b.sees("main", "1 run stuck")
	b.follow("Jobs")
	b.sees("table", "Stuck")
	b.follow("hangs")
	b.follow("A run")
	b.sees("main", "This run is stuck.")
}
