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
)

// A form does what it says, and nothing else.

func (b *browser) goBack() {
	b.t.Helper()
	b.load(http.StatusOK, chromedp.Evaluate[chromedp.Void]("history.back()"))
}

// change saves a job as a colleague would.
func (r *rig) change(name string, edit func(*jobs.Job)) {
	job := r.job(name).Job
	edit(&job)
	r.put(job)
}

func TestBrowserSavesOnlyWhatItsUserChanged(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.put(jobs.Job{Name: "report", Handler: "local", Params: "first", Triggers: []jobs.Trigger{jobs.Cron("0 1 1 1 *")}})

	// Both sets of changes hold, even after leaving, coming back and adding a trigger.
	b.open("/jobs/report/edit")
	b.fill("description", "mine")
	b.follow("Runs")
	b.change("report", func(j *jobs.Job) { j.Params = "theirs" })
	b.goBack()
	b.follow("Add a trigger")
	b.fill("triggers[1].when", "0 2 2 2 *")
	b.follow("Save changes")
	b.sees("main", "What someone else had changed meanwhile was kept.")
	job := b.job("report")
	assert.Equal(t, []any{"mine", "theirs", 2}, []any{job.Description, job.Params, len(job.Triggers)})

	// Only a clash is asked about, and saving again undoes nothing else.
	b.follow("Edit")
	b.fill("overlap", "Run both", "triggers[0].when", "0 3 1 1 *")
	b.change("report", func(j *jobs.Job) { j.Overlap, j.Attempts, j.Triggers[1].Cron = jobs.SkipOverlap, 4, "0 5 2 2 *" })
	b.load(http.StatusConflict, click("Save changes"))
	b.sees("#overlap-note", "Someone else changed this to “Skip the new run”")
	assert.Equal(t, []string{"overlap"}, evaluate[[]string](b, `[...document.querySelectorAll("[aria-invalid], [data-invalid]")].map((e) => e.name)`))
	assert.Equal(t, "4", b.value("attempts"))
	b.follow("Save changes")
	job = b.job("report")
	assert.Equal(t, []any{jobs.AllowOverlap, 4, "0 3 1 1 *", "0 5 2 2 *"}, []any{job.Overlap, job.Attempts, job.Triggers[0].Cron, job.Triggers[1].Cron})

	// A job of the same name is not the same job.
	b.follow("Edit")
	b.fill("description", "for the old one")
	require.NoError(t, b.Delete(t.Context(), "report"))
	b.put(jobs.Job{Name: "report", Handler: "other", Description: "mine"})
	b.load(http.StatusConflict, click("Save changes"))
	b.sees("main", "deleted and made again")
	assert.Equal(t, "other", b.value("handler"))
	assert.Equal(t, "mine", b.job("report").Description)
}

func TestBrowserKeepsADemotionAndATypedPassword(t *testing.T) {
	b := signedInBrowser(t, console.Admin)
	const next = "the password after that"
	b.addUser("dana", console.Admin)
	b.open("/users/dana")
	b.api.send(http.MethodPut, "/api/v1/users/dana", `{"role":"viewer","apps":["billing"]}`).is(http.StatusOK)
	b.fill("password", next)
	b.follow("Save changes")
	b.sees("main", "Saved dana, with a new password.")
	b.api.get("/api/v1/users").has(`"name":"dana","role":"viewer","allApps":false,"apps":["billing"]`)

	b.open("/users/dana")
	b.fill("password", password)
	b.do(chromedp.Click(chromedp.CSS(`[name=apps][value=billing]`)))
	b.load(http.StatusBadRequest, click("Save changes"))
	b.do(chromedp.Click(chromedp.CSS(`[name=noApp]`)))
	b.follow("Save changes")
	b.client().post("/login", "name", "dana", "password", next).is(http.StatusUnauthorized)
	b.client().post("/login", "name", "dana", "password", password).is(http.StatusSeeOther)

	b.open("/new-app")
	b.fill("name", " billing", "addresses", "http://127.0.0.1:1")
	b.load(http.StatusBadRequest, click("Create app"))
	b.sees("#name-note", "already an app of this name")
	assert.NotContains(t, b.api.get("/api/v1/apps").body, `"addresses"`)
}

func TestBrowserShowsTheTimesThatAJobWillHave(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	past := time.Now().Add(-time.Hour)
	b.put(jobs.Job{Name: "once", Handler: "local", Paused: true, Triggers: []jobs.Trigger{jobs.At(past)}},
		jobs.Job{Name: "used", Handler: "local", Params: "old", Triggers: []jobs.Trigger{{Every: jobs.Duration(time.Millisecond), Limit: 1}, jobs.Every(time.Hour)}})

	b.open("/new-job?copy=once")
	b.sees("#preview", "This time has passed")
	assert.True(t, evaluate[bool](b, `document.querySelector("[name=paused]").checked`))
	b.load(http.StatusBadRequest, click("Create job"))

	b.open("/jobs/used")
	b.change("used", func(j *jobs.Job) { j.Params = "new" })
	b.sees("main", "Succeeded", "new")
	assert.Equal(t, "new", b.value("params"), "what Run with… offers")

	b.follow("Edit")
	b.sees("#preview", "It has no time left.", b.job("used").Next.Format("15:04:05 UTC"))
}
