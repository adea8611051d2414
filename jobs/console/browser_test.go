package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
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

// signedInBrowser starts at the overview.
func signedInBrowser(t *testing.T, role console.Role) *browser {
	t.Parallel()
	return newRig(t).signedInBrowser(role)
}

// onBothStores runs a test on SQLite with one center, and on PostgreSQL with two
// that take the browser's forms in turn, so that a repeat reaches the other one.
func onBothStores(t *testing.T, role console.Role, test func(*testing.T, *browser)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { test(t, signedInBrowser(t, role)) })
	t.Run("PostgreSQL", func(t *testing.T) {
		first, second := twoCenters(t)
		first.network.alsoAt.Store(second.console)
		test(t, first.signedInBrowser(role))
	})
}

func (r *rig) signedInBrowser(role console.Role) *browser {
	b := newBrowser(r)
	b.startWorker("billing")
	b.takeSession(b.signIn("sam", role))
	b.open("/")
	return b
}

func TestBrowserFromAFailureToARetryInTwoClicks(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.put(jobs.Job{Name: markup, App: "billing", Handler: "fail", Params: markup, Attempts: 2, Backoff: jobs.Duration(time.Millisecond)})
	failed := b.runUntil(markup, jobs.Failed)

	b.sees("#failing", "1 job failing", markup, "cannot "+markup) // without a reload
	b.until(`document.querySelectorAll(".chart canvas").length === 2`)
	b.follow("See why")
	b.sees("#message", "cannot "+markup)
	b.sees("#log", "<img src=x onerror=alert(1)>", "对账")
	b.sees("main", "Attempt 1", "Attempt 2", " JST")
	assert.Zero(t, evaluate[int](b, `document.querySelectorAll("main img").length`))

	b.follow("Run again")
	b.sees("h1 + .badge", "Failed")
	assert.NotContains(t, evaluate[string](b, "location.href")+"$", fmt.Sprintf("/runs/%d$", failed.ID))
	b.follow("Use UTC")
	b.sees(".facts", " UTC")
}

func TestBrowserFollowsALogAndCancelsItsRun(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.put(jobs.Job{Name: "export", App: "billing", Handler: "step", Params: "usual"})
	b.open("/jobs/export")
	b.do(click("Run with…"))
	b.fill("params", "line one\rline two")
	b.follow("Run")
	b.sees("main", "line one\nline two")

	for step := 1; step <= 3; step++ {
		b.sees("#log", fmt.Sprint("step ", step))
		b.proceed <- struct{}{}
	}
	b.sees("#log", "step 4")
	steps := regexp.MustCompile(`step \d`).FindAllString(evaluate[string](b, "document.getElementById('log').innerText"), -1)
	assert.Equal(t, []string{"step 1", "step 2", "step 3", "step 4"}, steps)

	b.follow("Cancel run")
	b.sees("h1 + .badge", "Canceled")
	assert.Equal(t, "usual", b.job("export").Params)
}

func TestBrowserTakesAJobThroughItsLife(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.follow("Create a job")
	b.fill("name", "每日报表", "app", "billing", "handler", "echo", "triggers[0].when", "0 0 9 ? * 2")
	b.sees("#preview", "Monday", "Tuesday")
	b.fill("triggers[0].when", "30 2 1 1 *")
	b.sees("#preview", "At 02:30", "Asia/Tokyo", "02:30:00 JST")
	assert.Equal(t, 5, evaluate[int](b, `document.querySelectorAll("#preview li").length`))

	b.follow("Add a trigger")
	b.fill("triggers[1].kind", "E", "triggers[1].when", "900h", "timeout", "soon")
	b.load(http.StatusBadRequest, chromedp.KeyEvent("\r"))
	b.sees("#timeout-note", `"soon" is not a duration`)
	b.screenshot("refused")
	assert.Equal(t, "timeout", evaluate[string](b, "document.activeElement.name"))
	assert.Equal(t, "每日报表", b.value("name"))
	b.fill("timeout", "5m")
	b.follow("Create job")
	b.sees("main", "Saved 每日报表.")
	job := b.job("每日报表").Job
	assert.Equal(t, []jobs.Trigger{jobs.Cron("30 2 1 1 *").In("Asia/Tokyo"), jobs.Every(900 * time.Hour).In("Asia/Tokyo")}, job.Triggers)

	b.follow("Edit")
	b.follow("Remove")
	b.fill("params", "mine")
	job.Params = "theirs"
	b.put(job)
	b.load(http.StatusConflict, click("Save changes"))
	assert.Equal(t, "theirs", b.job("每日报表").Params)
	b.keep("Parameters", "mine")
	b.follow("Save changes")
	assert.Equal(t, "mine", b.job("每日报表").Params)
	assert.Equal(t, job.Triggers[1:], b.job("每日报表").Triggers)

	b.follow("Copy")
	b.follow("Create job")
	b.follow("Jobs")
	b.do(chromedp.KeyEvent("/"))
	b.until(`document.activeElement.name === "search"`)
	b.fill("search", "COPY")
	b.until(`document.querySelectorAll("tbody tr").length === 1 && location.search === "?search=COPY"`)
	b.follow("Pause")
	assert.Equal(t, "COPY", b.value("search"), "the filter outlives the change")
	assert.True(t, b.job("每日报表-copy").Paused)
	b.follow("Resume")
	b.follow("每日报表-copy")
	b.follow("Delete")
	_, err := b.Get(t.Context(), "每日报表-copy")
	assert.ErrorIs(t, err, jobs.ErrNotFound)
}

func TestBrowserSavesAnUntouchedFormAsItWas(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	secondHalfPastOne := time.Date(2100, 11, 7, 6, 30, 0, 0, time.UTC)
	require.NoError(t, b.PutCalendar(t.Context(), jobs.Calendar{Name: "holidays", Dates: []string{"12-25"}}))
	b.put(jobs.Job{Name: "a, b", Handler: "local"}, jobs.Job{
		Name: "full", Group: "g", Description: "one\ntwo", App: "billing", Handler: "echo", Params: "\n first\r\n</textarea>\tlast \n",
		Missed: jobs.SkipMissed, MissedThreshold: jobs.Duration(time.Minute), Overlap: jobs.WaitOverlap, Timeout: jobs.Duration(1500 * time.Millisecond),
		Attempts: 3, Backoff: jobs.Duration(time.Hour), AtMostOnce: true, Children: []string{"a, b"},
		Routing: jobs.RouteBroadcast, Block: jobs.BlockCover, Paused: true,
		Rate: jobs.Rate{Starts: 5, Per: 90 * time.Second}, TenantRate: jobs.Rate{Starts: 1, Per: time.Hour}, TenantConcurrency: 2, MaxBackoff: jobs.Duration(2 * time.Hour),
		Concurrency: 7, Join: true, Owner: "Sam Lee", Channels: []string{"ops", "sam@example.com"}, ExpectedDuration: jobs.Duration(90 * time.Second),
		Triggers: []jobs.Trigger{
			{Cron: "0 0 9 ? * 2", Dialect: "quartz", Zone: "Asia/Kolkata", Limit: 4, Priority: -2, Calendar: "holidays", EndAt: secondHalfPastOne},
			{At: secondHalfPastOne, Zone: "America/New_York"},
			{Every: jobs.Duration(time.Hour), StartAt: time.Date(2099, 1, 1, 0, 0, 0, 123, time.UTC)},
			jobs.FixedDelay(time.Hour),
		},
	})
	before := b.job("full")
	b.open("/jobs/full/edit")
	b.follow("Save changes")
	assert.Equal(t, before, b.job("full"))
}

func TestBrowserManagesUsersAndTokens(t *testing.T) {
	b := signedInBrowser(t, console.Admin)
	b.put(jobs.Job{Name: "invoices", App: "billing", Handler: "echo"}, jobs.Job{Name: "cleanup", Handler: "local"})
	b.follow("Workers")
	b.sees("main", "billing", "1 worker", "Shared token")
	b.follow("Settings")
	b.follow("Give it its own token")
	token := evaluate[string](b, `document.querySelector(".secret").innerText`)
	b.screenshot("token")
	register := b.client()
	register.url = b.origin
	register.header.Set("XXL-JOB-ACCESS-TOKEN", token)
	register.send(http.MethodPost, "/api/callback", "[]").has(`"code":200`)

	b.follow("Users")
	b.follow("New user")
	b.fill("name", "Vera", "password", password)
	b.do(chromedp.Click(chromedp.CSS(`[name=apps][value=billing]`)))
	b.follow("Create user")
	b.follow("Audit")
	b.sees("main", "rotated token billing", "created user vera · viewer for billing")
	assert.NotContains(t, evaluate[string](b, "document.body.innerHTML"), token)

	b.follow("Sign out")
	b.open("/jobs")
	b.signInAs("vera")
	b.sees("table", "invoices")
	assert.NotRegexp(t, "cleanup|Run now|New job|Users|Audit", evaluate[string](b, "document.body.innerText"))

	b.api.send(http.MethodDelete, "/api/v1/users/vera", "").is(http.StatusNoContent)
	b.load(http.StatusOK, chromedp.Evaluate[chromedp.Void]("0")) // the page's next refresh leads to the login
	b.sees("main", "Sign in")
}

func TestBrowserKeepsTheKeyboardsPlaceOverARefresh(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.put(jobs.Job{Name: "b", Handler: "local"})
	b.open("/jobs")
	b.do(chromedp.KeyEvent("\t"))
	b.sees(":focus", "Skip to content")
	b.do(chromedp.Focus(chromedp.CSS(`[aria-label="Pause b"]`)))
	b.put(jobs.Job{Name: "a new one", Handler: "local"})
	b.sees("table", "a new one")
	b.load(http.StatusOK, chromedp.KeyEvent("\r"))
	assert.True(t, b.job("b").Paused)
}

func TestBrowserShowsEveryPageOnAPhoneAndADesk(t *testing.T) {
	b := signedInBrowser(t, console.Admin)
	for path, advice := range map[string]string{"/": "Create a job", "/jobs": "Create a job", "/runs": "Run now", "/jobs?search=x": "Show all jobs"} {
		b.open(path)
		b.sees(".empty", advice)
		b.screenshot("empty" + url.QueryEscape(path))
	}

	long := markup + strings.Repeat("W", 150)
	require.NoError(t, b.PutCalendar(t.Context(), jobs.Calendar{Name: long, Dates: []string{"12-25"}, Weekdays: []string{"sun"}}))
	b.put(
		jobs.Job{Name: long, Children: []string{"stranded"}, Group: long, Description: long, App: "billing", Handler: "fail", Params: long, Routing: jobs.RouteBroadcast, Triggers: []jobs.Trigger{jobs.Cron("0 0 1 1 *")}},
		jobs.Job{Name: "stranded", App: long, Handler: long},
	)
	b.startWorker("billing")
	run := b.runUntil(long, jobs.Failed)
	require.NoError(t, b.Enqueue(t.Context(), jobs.Request{Job: long, Key: long, Tenant: long, Params: long, At: time.Now().Add(time.Hour)}))
	b.addFailingChannel(long)
	b.open("/jobs/stranded")
	b.sees("main", "has no live worker")

	for scheme, width := range map[string]int64{"light": 1280, "dark": 360} {
		b.do(chromedp.EmulateViewport(width, 800))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		require.NoError(t, err)
		for _, route := range b.console.Routes() {
			if route.Method != http.MethodGet || regexp.MustCompile(`^/api/|^/static/|/log$|^/login$`).MatchString(route.Path) {
				continue
			}
			name := long
			if strings.HasPrefix(route.Path, "/users/") {
				name = "sam"
			} else if strings.HasPrefix(route.Path, "/apps/") {
				name = "billing"
			}
			b.open(fill(route, name, run.ID))
			b.screenshot(scheme + strings.NewReplacer("/", "-", "{", "", "}", "", "$", "").Replace(route.Path))
			assert.Empty(t, evaluate[[]string](b, pageFaults), "%s at %d pixels", route.Path, width)
		}
	}
}

const pageFaults = `[
	document.documentElement.scrollWidth > document.documentElement.clientWidth && "it scrolls sideways",
	[...document.querySelectorAll(".top nav a")].some((a) => a.getBoundingClientRect().right > innerWidth) && "its menu is cut off",
	[...document.querySelectorAll("[id]")].some((e) => document.getElementById(e.getAttribute("id")) !== e) && "it has an id twice",
	document.querySelector("img[src=x]") && "markup was not escaped",
	document.querySelectorAll("h1").length !== 1 && "it has not one h1",
	...[...document.querySelectorAll("input, select, textarea")].map((e) => e.checkVisibility() && !e.labels.length && e.name + " has no label"),
].filter(Boolean)`
