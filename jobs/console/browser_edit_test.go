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

// keep settles the clash that has the label, by choosing "mine" or "theirs".
func (b *browser) keep(label, side string) {
	b.t.Helper()
	evaluate[chromedp.Void](b, fmt.Sprintf(`[...document.querySelectorAll(".clash")].find((e) => e.querySelector("legend").innerText === %q).querySelector("[value=%s]").click()`, label, side))
}

// clashes returns the label of each clash, then the user's value, then the other.
func (b *browser) clashes() []string {
	return evaluate[[]string](b, `[...document.querySelectorAll(".clash :is(legend, pre)")].map((e) => e.textContent)`)
}

func TestBrowserKeepsBothSidesChangesToAJob(t *testing.T) {
	onBothStores(t, console.Operator, func(t *testing.T, b *browser) {
		require.NoError(t, b.PutCalendar(t.Context(), jobs.Calendar{Name: "bank", Dates: []string{"12-25"}}))
		b.put(jobs.Job{Name: "report", Handler: "local", Triggers: []jobs.Trigger{jobs.Cron("0 1 1 1 *")}})

		b.open("/jobs/report/edit")
		b.fill("description", "mine", "triggers[0].when", "0 3 1 1 *")
		b.follow("Add a trigger")
		b.fill("triggers[1].when", "0 2 2 2 *")
		b.change("report", func(j *jobs.Job) {
			j.Params = "theirs"
			j.Triggers = []jobs.Trigger{{Cron: "0 1 1 1 *", Zone: "Europe/Berlin", Calendar: "bank"}, jobs.Cron("0 5 5 5 *")}
		})
		b.follow("Save changes")
		b.sees("main", "What someone else had changed meanwhile was kept.")
		job := b.job("report")
		assert.Equal(t, []string{"mine", "theirs"}, []string{job.Description, job.Params})
		assert.Equal(t, []jobs.Trigger{{Cron: "0 3 1 1 *", Zone: "Europe/Berlin", Calendar: "bank"}, jobs.Cron("0 5 5 5 *"), jobs.Cron("0 2 2 2 *")}, job.Triggers)

		// A clash shows both values whole, and no repeated key press settles it.
		long := strings.Repeat("a line of parameters\n", 60)
		b.follow("Edit")
		b.fill("params", long+"mine", "overlap", "Run both", "triggers[1].when", "0 6 5 5 *", "triggers[0].zone", "Asia/Dubai")
		b.change("report", func(j *jobs.Job) {
			j.Params, j.Overlap, j.Attempts = long+"not yours", jobs.SkipOverlap, 4
			j.Triggers = []jobs.Trigger{j.Triggers[0].In("Europe/Paris"), j.Triggers[2]}
		})
		theirs := b.job("report").Job
		b.load(http.StatusConflict, chromedp.KeyEvent("\r"))
		b.do(chromedp.KeyEvent("\r \r"))
		b.load(http.StatusConflict, click("Save changes"))
		assert.Equal(t, theirs, b.job("report").Job)
		assert.Equal(t, []string{
			"Overlap: if the job is still running", "Run both", "Skip the new run",
			"Parameters", long + "mine", long + "not yours",
			"Trigger 1: Time zone", "Asia/Dubai", "Europe/Paris",
			"Trigger 3", "At 06:00, on day 5 of the month, in May (UTC)", "No such trigger",
		}, b.clashes())
		assert.Equal(t, "4", b.value("attempts"))
		b.screenshot("conflict")

		b.keep("Parameters", "theirs")
		b.keep("Trigger 3", "theirs")
		b.load(http.StatusConflict, click("Save changes"))
		b.keep("Overlap: if the job is still running", "mine")
		b.keep("Trigger 1: Time zone", "mine")
		b.follow("Save changes")
		theirs.Overlap, theirs.Triggers[0].Zone, theirs.Version = jobs.AllowOverlap, "Asia/Dubai", theirs.Version+1
		assert.Equal(t, theirs, b.job("report").Job)
	})
}

func TestBrowserAsksBeforeItSavesOverADeletion(t *testing.T) {
	onBothStores(t, console.Admin, func(t *testing.T, b *browser) {
		b.put(jobs.Job{Name: "report", Handler: "local", Paused: true})
		b.open("/jobs/report/edit")
		b.fill("description", "mine")
		require.NoError(t, b.Delete(t.Context(), "report"))
		b.load(http.StatusNotFound, click("Save changes"))
		b.load(http.StatusNotFound, click("Save changes"))
		b.screenshot("deleted")
		b.tick("[name=_recreate]")
		b.follow("Save changes")
		assert.Equal(t, []any{"mine", true}, []any{b.job("report").Description, b.job("report").Paused})

		// A user of the same name is another person.
		b.addUser("dana", console.Operator)
		b.open("/users/dana")
		b.tick("[value=admin]")
		b.api.send(http.MethodDelete, "/api/v1/users/dana", "").is(http.StatusNoContent)
		b.addUser("dana", console.Operator)
		b.load(http.StatusConflict, click("Save changes"))
		b.load(http.StatusConflict, click("Save changes"))
		b.sees("#clashes", "deleted and made again")
		assert.Equal(t, []string{"Access", "Admin for all apps", "Operator for all apps"}, b.clashes())
		b.api.get("/api/v1/users").has(`"name":"dana","role":"operator"`)
	})
}

func TestBrowserMergesACalendarsDatesAsASet(t *testing.T) {
	onBothStores(t, console.Operator, func(t *testing.T, b *browser) {
		require.NoError(t, b.PutCalendar(t.Context(), jobs.Calendar{Name: "bank", Dates: []string{"01-01", "05-01", "12-25"}}))
		b.open("/calendars/bank/edit")
		b.fill("dates", "01-01\r12-25\rTuesday, January 7, 2031 to Thursday, January 9, 2031")
		require.NoError(t, b.PutCalendar(t.Context(), jobs.Calendar{Name: "bank", Dates: []string{"01-01", "05-01", "12-26"}}))
		b.follow("Save calendar")
		merged := b.onlyCalendar()
		assert.Equal(t, []string{"01-01", "12-26", "2031-01-07", "2031-01-08", "2031-01-09"}, merged.Dates)

		b.follow("Edit")
		require.NoError(t, b.DeleteCalendar(t.Context(), "bank"))
		b.load(http.StatusNotFound, click("Save calendar"))
		b.tick("[name=_recreate]")
		b.follow("Save calendar")
		assert.Equal(t, merged, b.onlyCalendar())
	})
}

func TestBrowserAsksAboutAUsersAppsAndPasswordAsAWhole(t *testing.T) {
	onBothStores(t, console.Admin, func(t *testing.T, b *browser) {
		const theirs = "the password that they gave"
		b.addUser("dana", console.Viewer, "billing", "search")
		b.open("/users/dana")
		b.tick("[name=apps][value=search]")
		b.fill("password", "the password that I gave")
		b.api.send(http.MethodPut, "/api/v1/users/dana", `{"role":"operator","allApps":true,"password":"`+theirs+`"}`).is(http.StatusOK)
		b.load(http.StatusConflict, click("Save changes"))
		assert.Equal(t, []string{"Access", "billing", "all apps", "New password"}, b.clashes()[:4])
		b.screenshot("conflict-user")

		b.keep("New password", "theirs")
		b.load(http.StatusConflict, click("Save changes"))
		b.keep("Access", "mine")
		b.follow("Save changes")
		b.api.get("/api/v1/users").has(`"name":"dana","role":"operator","allApps":false,"apps":["billing"]`)
		b.client().post("/login", "name", "dana", "password", theirs).is(http.StatusSeeOther)
	})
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
