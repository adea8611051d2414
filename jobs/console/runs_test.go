package console_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

// Every figure opens what it counts, and what is listed can be acted on at once.

// handleFlaky adds the handler "flaky", which fails until the result is set.
func (r *rig) handleFlaky() *atomic.Bool {
	mended := new(atomic.Bool)
	r.Handle("flaky", func(context.Context, jobs.Run) error {
		if mended.Load() {
			return nil
		}
		return errors.New("no rates")
	})
	return mended
}

func (r *rig) awaitCount(query jobs.RunQuery, want int) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		count, _ := r.CountRuns(r.t.Context(), query)
		assert.Equal(t, want, count)
	}, patience, 5*time.Millisecond)
}

func inState(state jobs.State) jobs.RunQuery { return jobs.RunQuery{States: []jobs.State{state}} }

func (r *rig) backfillDays(job string, days int) {
	from := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	_, err := r.Backfill(r.t.Context(), job, from, from.AddDate(0, 0, days))
	require.NoError(r.t, err)
}

func (b *browser) seesRows(count int) {
	b.t.Helper()
	b.until(fmt.Sprintf(`document.querySelectorAll("tbody tr").length === %d`, count))
}

func TestBrowserOpensTheFailuresThatItCountsAndRerunsThemOnce(t *testing.T) {
	onBothStores(t, console.Operator, func(t *testing.T, b *browser) {
		mended := b.handleFlaky()
		b.put(jobs.Job{Name: "rates", Handler: "flaky", Paused: true, Triggers: []jobs.Trigger{jobs.Cron("0 2 * * *")}})
		b.backfillDays("rates", 7)
		b.awaitCount(inState(jobs.Failed), 7)
		b.open("/")
		b.sees(".figures .failed", "7")
		b.load(http.StatusOK, chromedp.Evaluate[chromedp.Void](`document.querySelector(".figures .failed a").click()`))
		b.seesRows(7)

		b.follow("Rerun all…")
		b.sees("h1", "Rerun 7 runs?")
		b.screenshot("rerun-all")
		b.runUntil("rates", jobs.Failed) // nobody was asked about this one
		mended.Store(true)
		b.loseAnswer("Rerun 7 runs")
		b.follow("Rerun 7 runs")
		b.sees("#toasts", "Reran 7 runs.")
		b.awaitCount(inState(jobs.Succeeded), 7)
		b.seesRows(8)
		b.screenshot("runs-rerun")
		b.follow("Its rerun")
		b.follow("an earlier run")
		b.sees("#rerun-as", "Succeeded")
		b.screenshot("run-rerun")

		b.open("/runs?state=failed")
		b.tick("[name=notRerun]")
		b.seesRows(1)
		assert.Equal(t, 1, b.recorded("reran runs"))
	})
}

func TestBrowserSaysWhyABackfillWaitsAndCancelsItAtOnce(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.put(jobs.Job{Name: "export", App: "billing", Handler: "step", Paused: true, Triggers: []jobs.Trigger{jobs.Cron("0 2 * * *")}})
	b.backfillDays("export", 92)
	b.awaitCount(inState(jobs.Running), 1)
	b.open("/jobs/export")
	b.sees("#work", "Jan 1 2020", "Running", "91 due and not started", "An earlier run has yet to end, which holds back 91.")
	b.screenshot("job-backfill")
	b.follow("91 runs queued")
	b.follow("export")
	b.sees("#holds", "An earlier run has yet to end")

	b.open("/runs?job=EXPO")
	b.follow("Cancel all…")
	b.sees("main", "91 Queued", "1 Running")
	b.follow("Cancel 92 runs")
	b.sees("#toasts", "Canceled 92 runs.")
	b.awaitCount(inState(jobs.Canceled), 92)
}

func TestBrowserSetsLimitsAndShowsTheTenantsThatWait(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.put(jobs.Job{Name: "mail", Handler: "local"})
	b.open("/jobs/mail/edit")
	b.fill("rate", "often", "tenantRate", "1 per hour", "tenantConcurrency", "2", "maxBackoff", "1m")
	b.load(http.StatusBadRequest, click("Save changes"))
	b.sees("#rate-note", "often")
	b.fill("rate", "500/15m")
	b.screenshot("limits")
	b.follow("Save changes")
	job := b.job("mail")
	assert.Equal(t, "500/15m 1/h 2 1m", fmt.Sprintf("%v %v %v %v", job.Rate, job.TenantRate, job.TenantConcurrency, job.MaxBackoff))

	for _, tenant := range []string{"acme", "acme", "acme", "acme", markup, markup} {
		require.NoError(t, b.Enqueue(t.Context(), jobs.Request{Job: "mail", Tenant: tenant}))
	}
	b.awaitCount(inState(jobs.Succeeded), 2)
	b.refresh()
	b.sees("#work", "4 due and not started", "rate of the job or of a tenant is used up, which holds back 4.", "acme", markup)
	b.screenshot("job-tenants")
	b.follow("3")
	b.seesRows(3)

	for _, notice := range []string{"Enqueued a request", "Nothing was enqueued"} {
		b.do(click("Enqueue…"))
		b.fill("forTenant", "acme", "key", "invoice-1")
		b.tick("[name=keepFirst]")
		b.follow("Enqueue")
		b.sees("#toasts", notice)
	}
	b.open("/runs")
	b.fill("tenant", "acme")
	b.seesRows(1)
}

func TestBrowserRetriesNowDuringABackoff(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	mended := b.handleFlaky()
	b.put(jobs.Job{Name: "rates", Handler: "flaky", Attempts: 2, Backoff: jobs.Duration(time.Hour)})
	b.open(fmt.Sprint("/runs/", b.runUntil("rates", jobs.Retrying).ID))
	b.screenshot("run-retrying")
	mended.Store(true)
	b.follow("Retry now")
	b.sees("h1 + .badge", "Succeeded")
	assert.Len(t, b.runsOf("rates"), 1)
}

func TestABatchOfRunsNeedsAFilterAndKeepsToTheUsersApps(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.startWorker("billing")
	r.put(jobs.Job{Name: "mine", App: "billing", Handler: "echo"}, jobs.Job{Name: "theirs", Handler: "local"})
	r.runUntil("mine", jobs.Succeeded)
	r.runUntil("theirs", jobs.Succeeded)
	c := r.signIn("olga", console.Operator, "billing")

	c.send(http.MethodPost, "/api/v1/batch/rerun?job=", "").is(http.StatusBadRequest).has("all=true")
	for _, blank := range []string{"job=", "tenant=%20", "app=billing&app=", "state=,", "from=", "to=", "endedFrom=", "endedTo="} {
		c.send(http.MethodPost, "/api/v1/batch/rerun?all&"+blank, "").is(http.StatusBadRequest).has("is blank")
		c.send(http.MethodPost, "/api/v1/batch/cancel?all&"+blank, "").is(http.StatusBadRequest).has("is blank")
		c.get("/api/v1/runs?" + blank).is(http.StatusOK)
	}
	c.send(http.MethodPost, "/api/v1/batch/rerun?state=retrying", "").is(http.StatusBadRequest).has("chooses nothing")
	c.send(http.MethodPost, "/api/v1/batch/cancel?state=failed", "").is(http.StatusBadRequest).has("chooses nothing")
	c.send(http.MethodPost, "/api/v1/batch/rerun?job=theirs", "").has(`"count":0`)
	c.get("/matching/rerun").has("Rerun 1 run?")
	c.post("/matching/rerun", "asked", fmt.Sprint(time.Now().UnixNano()), "count", "0").is(http.StatusConflict)
	c.send(http.MethodPost, "/api/v1/batch/rerun?all&dryRun", "").has(`"count":1`)
	assert.Len(t, r.runsOf("mine"), 1)
	c.send(http.MethodPost, "/api/v1/batch/rerun?all", "").has(`"count":1`)
	assert.Len(t, r.runsOf("theirs"), 1)
}

func TestTheRerunOfAManualRunGetsTheJobsPresentParameters(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("olga", console.Operator)
	for name, runNow := range map[string]func(){
		"api":  func() { c.send(http.MethodPost, "/api/v1/jobs/api/run", "") },
		"page": func() { c.post("/jobs/page/run") },
	} {
		r.put(jobs.Job{Name: name, Handler: "local", Params: "wrong"})
		runNow()
		first := r.runsOf(name)[0].ID
		r.await(first, jobs.Succeeded)
		r.put(jobs.Job{Name: name, Handler: "local", Params: "mended"})
		rerun := decoded[jobs.Run](c.send(http.MethodPost, fmt.Sprintf("/api/v1/runs/%d/rerun", first), ""))
		assert.Equal(t, "mended", rerun.Params, name)
	}
}
