package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

// No page is a dead end.

func TestBrowserNamesAllOfAFormsProblemsInItsOwnWords(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.open("/new-job")
	b.fill("triggers[0].when", "0 0 9 ? * 2", "triggers[0].zone", "europe/berlin")
	b.follow("Add a trigger")
	assert.Equal(t, "europe/berlin", b.value("triggers[1].zone"))
	evaluate[chromedp.Void](b, `document.querySelectorAll("details")[1].open = true`)
	b.fill("triggers[1].kind", "E", "triggers[1].when", "3 days", "triggers[1].startAt", "2099-02-02", "triggers[1].endAt", "2099-01-01")
	b.fill("handler", "local", "timeout", "soon", "attempts", "5000", "concurrency", "-1", "children", "absent")
	b.load(http.StatusBadRequest, click("Create job"))

	assert.ElementsMatch(t,
		[]string{"name", "triggers[0].when", "triggers[0].dialect", "triggers[1].endAt", "timeout", "attempts", "concurrency", "children"},
		evaluate[[]string](b, `[...document.querySelectorAll("[aria-invalid]")].filter((e) => e.checkVisibility()).map((e) => e.name)`))
	assert.Equal(t, "name", evaluate[string](b, "document.activeElement.name"))
	b.sees("main", "Choose a cron dialect", "Is before the start.")
	assert.NotRegexp(t, `WithDialect|startAt|triggers\[|"spring"`, evaluate[string](b, "document.body.innerText"))
	b.screenshot("problems")

	b.fill("name", "report", "triggers[0].dialect", "robfig", "triggers[1].endAt", "2099-03-03", "timeout", "1 hour", "attempts", "2", "concurrency", "3", "children", " ")
	b.follow("Create job")
	job := b.job("report")
	assert.Equal(t, []any{"robfig", jobs.Duration(72 * time.Hour), jobs.Duration(time.Hour)}, []any{job.Triggers[0].Dialect, job.Triggers[1].Every, job.Timeout})
}

func TestBrowserChangesASelectionAndKeepsItsPlace(t *testing.T) {
	b := signedInBrowser(t, console.Admin)
	list := []jobs.Job{{Name: "other", Handler: "local", Params: strings.Repeat("line\n", 100)}}
	for i := range 60 {
		list = append(list, jobs.Job{Name: fmt.Sprint("mail-", 200+i), Handler: "local"})
	}
	b.put(list...)
	paused := func() int { return decoded[jobs.Counts](b.api.get("/api/v1/counts")).Paused }

	b.open("/jobs")
	b.sees("#count", "61 jobs")
	b.do(chromedp.Focus(chromedp.CSS(`[aria-label="Pause mail-240"]`)))
	b.load(http.StatusOK, chromedp.KeyEvent("\r"))
	assert.Equal(t, "Resume mail-240", evaluate[string](b, "document.activeElement.ariaLabel"))
	assert.Greater(t, evaluate[float64](b, "scrollY"), 1000.0)

	for _, name := range []string{"mail-201", "mail-240"} {
		b.do(chromedp.Focus(chromedp.CSS(`[name=job][value=`+name+`]`)), chromedp.KeyEvent(" \r"))
	}
	b.put(jobs.Job{Name: "a new one", Handler: "local"})
	b.refresh()
	b.sees("main", "a new one", "2 selected")
	b.screenshot("selection")
	b.follow("Pause selected")
	b.sees("main", "Paused mail-201. 1 other had been paused already.", "Select all on this page")

	b.fill("search", "MAIL 2")
	b.sees("#count", "60 jobs")
	b.do(chromedp.Click(chromedp.CSS("#beyond input")))
	b.follow("Pause selected")
	b.sees("main", "Paused 58 jobs.")
	assert.Equal(t, 60, paused())

	b.open("/jobs/mail-259")
	b.sees("main", "sam paused this job", "one of 58 at once")
	b.follow("Audit trail")
	b.fill("job", "mail-240", "user", "SAM", "search", "paused")
	b.until(`location.search.includes("search=paused")`)
	b.until(`document.querySelectorAll("tbody tr").length === 1 && document.querySelector("tbody").innerText.includes("mail-240")`)

	b.open("/jobs/other")
	evaluate[chromedp.Void](b, `document.querySelector(".facts pre").scrollTop = 300`)
	b.runUntil("other", jobs.Succeeded)
	b.refresh()
	b.sees("main", "Succeeded")
	assert.EqualValues(t, 300, evaluate[float64](b, `document.querySelector(".facts pre").scrollTop`))
}

func TestBrowserGoesToTheEndOfALongLog(t *testing.T) {
	b := signedInBrowser(t, console.Viewer)
	b.put(jobs.Job{Name: "loud", App: "billing", Handler: "count", Params: "27000"})
	b.open(fmt.Sprint("/runs/", b.runUntil("loud", jobs.Succeeded).ID))
	b.until(`!document.getElementById("log-more").hidden`)
	b.do(click("Go to the end"))
	b.until(`{
		const log = document.getElementById("log");
		log.textContent.includes("\n27000\n") && log.scrollHeight - log.scrollTop - log.clientHeight < 24 && "dropped" in log.dataset;
	}`)
}
