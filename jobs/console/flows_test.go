package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

// seesSteps waits for the picture to have these steps, each as "job: state".
func (b *browser) seesSteps(steps ...string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`[...document.querySelectorAll(".step > title")].map((e) => e.textContent.split(".")[0]).join() === %q`, strings.Join(steps, ",")))
}

func (r *rig) runsOf(job string) []jobs.Run {
	page, err := r.Runs(r.t.Context(), jobs.RunQuery{Job: job})
	require.NoError(r.t, err)
	return page.Runs
}

func TestBrowserRerunsAFlowFromItsFailedStep(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	mended := b.handleFlaky()
	b.put(
		jobs.Job{Name: "extract", Handler: "local", Children: []string{"orders", "rates", "report"}},
		jobs.Job{Name: "orders", Handler: "local", Children: []string{"report"}},
		jobs.Job{Name: "rates", Handler: "flaky", Children: []string{"report"}},
		jobs.Job{Name: "report", Handler: "local", Join: true},
	)
	b.open("/jobs/report")
	b.seesSteps("extract: not run", "orders: not run", "rates: not run", "report: not run")
	b.load(http.StatusOK, chromedp.Focus(chromedp.CSS(".step")), chromedp.KeyEvent("\r"))
	b.sees("h1", "extract")

	b.follow("Run now")
	b.seesSteps("extract: succeeded", "orders: succeeded", "rates: failed", "report: skipped")
	b.screenshot("flow")
	mended.Store(true)
	b.follow("Rerun from rates")
	b.seesSteps("extract: succeeded", "orders: succeeded", "rates: succeeded", "report: succeeded")
	assert.Zero(t, evaluate[int](b, `document.querySelectorAll("#flow button").length`))
	b.follow("an earlier run")
	b.sees("#message", "no rates")

	assert.Len(t, b.runsOf("orders"), 1, "a step that succeeded is left alone")
	assert.Equal(t, b.runsOf("extract")[0].Planned, b.runsOf("report")[0].Planned)
}

func TestAFlowShowsWhatRanAndOnlyTheUsersApps(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.startWorker("billing")
	first := jobs.Job{Name: "first", App: "billing", Handler: "echo", Children: []string{"second", "hidden-step"}}
	r.put(first, jobs.Job{Name: "second", App: "billing", Handler: "echo"}, jobs.Job{Name: "hidden-step", Handler: "local"})
	at := fmt.Sprint("/runs/", r.runUntil("first", jobs.Succeeded).ID)

	limited := r.signIn("olga", console.Viewer, "billing")
	for _, path := range []string{"/jobs/first", "/jobs/second", at, "/api/v1" + at + "/flow"} {
		assert.NotContains(t, limited.get(path).has("first", "second").body, "hidden-step", path)
	}
	first.Children = nil
	r.put(first)
	limited.get(at).has("After first")
	assert.NotContains(t, limited.get("/jobs/first").body, `id="flow"`)
}

func TestBrowserBackfillsWhatItPreviews(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.put(jobs.Job{Name: "nightly", Handler: "local", Triggers: []jobs.Trigger{{Cron: "0 2 * * *", Zone: "Europe/Berlin"}}})
	b.open("/jobs/nightly")
	b.follow("Backfill past times")
	b.fill("from", "2020-01-01", "to", "2019-01-01")
	b.sees("#preview", "Until: is before the start")
	b.fill("from", "2020-1-1", "to", "2199-01-01")
	b.sees("#preview", " 02:00, which has yet to come") // in Berlin, as the form is
	b.fill("to", "2020-01-31")
	b.sees("#preview", "31 runs", "Wed, Jan 1 2020, 02:00:00 CET", "and 19 more", "Fri, Jan 31 2020, 02:00:00 CET")
	b.screenshot("backfill")

	b.fill("to", "2020-01-03")
	b.load(http.StatusOK, chromedp.KeyEvent("\r"))
	b.sees("#preview", "3 runs")
	assert.Empty(t, b.runsOf("nightly"), "Enter only previews")

	b.network.latency.Store(int64(200 * time.Millisecond))
	b.doubleClick("#save", 50*time.Millisecond)
	b.sees("#toasts", "Queued 3 runs.")
	runs := b.runsOf("nightly")
	require.Len(t, runs, 3)
	assert.Equal(t, time.Date(2020, 1, 3, 1, 0, 0, 0, time.UTC), runs[0].Planned)

	b.api.send(http.MethodPost, "/api/v1/jobs/nightly/backfill", `{"from":"2021-01-01T01:00:00Z","to":"2021-01-02T01:00:00Z"}`).has(`"count":2`)
	assert.Len(t, b.runsOf("nightly"), 5)
}

func TestBrowserEnqueuesFindsAndWithdrawsRequests(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.put(jobs.Job{Name: "remind", App: "billing", Handler: "step", Concurrency: 2})
	for i := range 60 {
		require.NoError(t, b.Enqueue(t.Context(), jobs.Request{Job: "remind", Key: fmt.Sprint("user-", i), At: time.Now().Add(-time.Hour)}))
	}
	b.open("/jobs/remind")
	b.follow("Open requests")
	b.sees(".figures", "58", "2of 2", "oldest was due")
	b.screenshot("requests")
	b.follow("Next page")
	b.until(`document.querySelectorAll("tbody tr").length === 8`)

	b.do(click("Enqueue…"))
	b.fill("params", "hello", "at", "soon", "key", markup)
	b.load(http.StatusBadRequest, click("Enqueue"))
	b.sees("#at-note", "soon")
	b.fill("at", "2099-01-01 09:00")
	b.follow("Enqueue")
	b.sees("#toasts", "Jan 1 2099, 09:00:00 JST")

	b.do(click("Enqueue…"))
	b.fill("params", "hello", "at", "2099-1-2 9:00", "key", markup)
	b.follow("Enqueue")
	b.sees("#toasts", "It replaces the one with the same key that waited for Jan 1 2099")

	b.fill("search", "<img")
	b.until(`document.querySelectorAll("tbody tr").length === 1`)
	b.sees("tbody", markup, "hello")
	b.follow("Withdraw")
	b.sees("main", "Withdrew the request.", "No request matches")
	assert.Equal(t, 58, b.job("remind").Requests)
}
