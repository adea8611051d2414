package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// What was typed is never lost.

// passDays gives the console's address to one whose clock is so many days ahead.
func (r *rig) passDays(days int) {
	later := jobs.NewScheduler(r.store, jobs.WithLogger(quiet), jobs.WithClock(fakeclock.New(time.Now().AddDate(0, 0, days))))
	r.network.instead.Store(console.New(later, console.WithPrefix(prefix), console.WithAdminToken(adminToken), console.WithLogger(quiet)))
}

func TestBrowserKeepsTypedTextThroughAnOutageAndAnExpiredLogin(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	const typed = "\n\tline two, " + markup
	b.open("/new-job")
	b.fill("name", "report", "handler", "local", "triggers[0].when", "0 0 1 1 *", "missed", "Skip")
	b.fill("params", typed)
	b.follow("Add a trigger")
	b.fill("triggers[1].when", "0 0 2 2 *")

	b.follow("Use UTC")
	b.sees("footer", "Times are in UTC")
	b.follow("Jobs")
	b.goBack()
	b.seesDraft()

	b.network.down.Store(true)
	b.load(0, click("Create job"))
	b.sees("#undone", "The center does not answer", "still here")
	b.network.down.Store(false)
	b.sees("#undone", "The center is back")

	b.passDays(8)
	b.do(click("Create job"))
	b.sees("dialog", "Your session has ended", "Nothing was done yet")
	b.screenshot("ended")
	b.do(chromedp.KeyEvent("a wrong one\r"))
	b.sees("dialog", "Wrong name or password")
	evaluate[chromedp.Void](b, `document.getElementById("password-again").select()`)
	b.do(chromedp.KeyEvent(password + "\r"))
	b.sees("main", "Saved report.")
	job := b.job("report")
	assert.Equal(t, []any{typed, jobs.SkipMissed, 2}, []any{job.Params, job.Missed, len(job.Triggers)})

	// A page that finds its session ended leads through the login, and back to the text.
	b.do(click("Run with…"))
	b.fill("params", "only this once")
	b.passDays(16)
	b.refresh()
	b.sees("main", "Your session has ended")
	b.signInAs("sam")
	b.until(`document.querySelector(".restored") !== null`)
	assert.Equal(t, "only this once", b.value("params"))

	b.open("/new-job")
	assert.Empty(t, b.value("name"), "a saved form leaves no draft")
}

func TestBrowserKeepsADraftUntilItIsDiscarded(t *testing.T) {
	b := signedInBrowser(t, console.Admin)
	b.open("/apps/billing")
	b.fill("addresses", "http://127.0.0.1:1")
	b.follow("Give it its own token")
	b.sees("main", "Copy the new token now", "has a token of its own")
	assert.Equal(t, "http://127.0.0.1:1", b.value("addresses"))
	b.load(http.StatusOK, chromedp.Reload())
	b.seesDraft()
	b.follow("Discard it")
	assert.Empty(t, b.value("addresses"))

	b.open("/new-user")
	b.fill("name", "vera", "password", password)
	assert.NotContains(t, evaluate[string](b, "JSON.stringify(sessionStorage)"), password)
	b.follow("Cancel")
	assert.Zero(t, evaluate[int](b, "sessionStorage.length"))
}

func TestBrowserBringsADraftUpToDate(t *testing.T) {
	b := signedInBrowser(t, console.Admin)
	b.open("/new-job")
	b.fill("name", "report")
	b.follow("Calendars")
	require.NoError(t, b.PutCalendar(t.Context(), jobs.Calendar{Name: "just-made"}))
	b.goBack()
	b.seesDraft()
	assert.Equal(t, "report", b.value("name"))
	assert.Equal(t, []string{"", "just-made"}, evaluate[[]string](b, `[...document.getElementById("triggers[0].calendar").options].map((o) => o.value)`))

	b.addUser("dana", console.Operator, "billing")
	b.open("/users/dana")
	b.tick("[name=noApp]")
	b.addUser("dana", console.Viewer, "billing")
	b.load(http.StatusOK, chromedp.Reload())
	b.seesDraft()
	assert.Equal(t, []string{"viewer", "billing", "true"}, evaluate[[]string](b, `[...document.querySelectorAll("#user :checked")].map((e) => e.value)`))
	b.api.get("/api/v1/users").has(`"name":"dana","role":"viewer","allApps":false,"apps":["billing"]`)
}

func TestWithoutScriptsAnEndedSessionSaysWhatWasNotDone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.put(jobs.Job{Name: "report", Handler: "local"})
	c := r.signIn("olga", console.Operator)
	r.passDays(6)
	c.get("/jobs").is(http.StatusOK)

	r.passDays(8)
	c.get("/api/v1/jobs").is(http.StatusUnauthorized)
	c.header.Set("Referer", r.url+"/jobs?search=rep")
	login := c.post("/jobs/report/pause").is(http.StatusSeeOther).header.Get("Location")
	c.get(login[len(prefix):]).has("what you asked for was not done", `value="/ops/jobs?search=rep"`)
	assert.False(t, r.job("report").Paused)
}
