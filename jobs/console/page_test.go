package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

func TestTheNextPageKeepsTheFilter(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var list []jobs.Job
	for i := range 120 {
		list = append(list, jobs.Job{Name: fmt.Sprintf("job-%03d", i), Handler: "local", Paused: i%2 == 0})
	}
	r.put(list...)
	c := r.signIn("vera", console.Viewer)

	first := c.get("/jobs?status=paused").has("job-000", "job-098")
	next := regexp.MustCompile(`rel="next" href="/ops([^"]+)"`).FindStringSubmatch(first.body)
	require.NotNil(t, next)
	second := c.get(html.UnescapeString(next[1])).has("job-100", "job-118", "First page")
	assert.NotRegexp(t, `job-0\d\d<|job-101|Next page`, second.body)
}

func TestRunsAreFilteredAndShownInTheBrowsersZone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.put(jobs.Job{Name: "report", Handler: "local", Params: "eu"})
	shanghai, err := time.LoadLocation("Asia/Shanghai")
	require.NoError(t, err)
	planned := r.runUntil("report", jobs.Succeeded).Planned.In(shanghai)
	at := func(d time.Duration) string { return planned.Add(d).Format("2006-01-02T15:04") }

	c := r.signIn("vera", console.Viewer)
	c.header.Set("Cookie", "punctual_zone=Asia/Shanghai")
	c.get("/runs?job=report&state=succeeded&from="+at(0)+"&to="+at(time.Minute)).has("did eu", planned.Format("15:04:05 CST"))
	c.get("/runs?from=" + at(time.Minute)).has("No run matches")
	c.get("/runs?state=failed").has("No run matches")
	c.get("/runs?from=soon").has("is not a time")

	// Every date field reads alike, and a date in Until is its whole day.
	day := planned.Format("2006-1-2")
	c.get("/runs?from=" + day + "&to=" + day).has("did eu")
	c.get("/runs?from=" + day + "+0:00&to=23:59:59").has("did eu")
	root := r.signIn("root", console.Admin)
	root.get("/audit?search=API+token&zone=Asia/Shanghai&from=" + day + "&to=" + time.Now().In(shanghai).Format(time.DateOnly)).has("created user")
	for _, page := range []string{"/runs", "/audit"} {
		root.get(page + "?from=2027-01-02&to=2027-01-01").has("Until: is before the start.")
	}
	root.post("/new-job", "name", "ends", "handler", "local", "triggers[0].kind", "every", "triggers[0].when", "999h", "triggers[0].endAt", "2099-1-1").is(http.StatusSeeOther)
	assert.Equal(t, time.Date(2099, 1, 1, 23, 59, 59, 0, time.UTC), r.job("ends").Triggers[0].EndAt)

	r.put(jobs.Job{Name: "other report", Handler: "local"})
	c.get("/runs?job=REPORT").has("did eu")
	c.get("/runs?job=repo").has("Which job do you mean?", "other report")

	c.header.Set("Cookie", "punctual_zone=Nowhere/At_all")
	c.get("/runs").has(planned.UTC().Format("15:04:05 UTC"))
}

func TestARefusedFormKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.put(jobs.Job{Name: "taken", Handler: "local"})
	c := r.signIn("root", console.Admin)
	const typed = "typed-with-care"

	c.post("/new-job", "name", "taken", "handler", typed).is(http.StatusBadRequest).has("already a job of this name", typed)
	c.post("/new-job", "name", "a", "handler", "h", "children", typed).is(http.StatusBadRequest).has(`id="children-note">There is no job`)
	c.post("/new-job", "name", "a", "handler", typed, "triggers[0].kind", "cron", "triggers[0].when", "0 0 30 2 *").
		is(http.StatusBadRequest).has(`id="triggers[0].when-note">Never fires`, typed)
	c.post("/jobs/gone/edit", "version", "1", "handler", typed).
		is(http.StatusNotFound).has("Someone else deleted this", `value="gone"`, typed)
	c.post("/new-job", "name", "a", "handler", typed, "triggers[0].kind", "every", "triggers[0].when", "0s").is(http.StatusBadRequest).has("Must be longer than zero.")
	c.post("/jobs/taken/run", "params", typed+strings.Repeat("x", jobs.MaxParams)).is(http.StatusBadRequest).has("the limit is", typed)
	c.post("/new-app", "name", "a", "addresses", "ftp://"+typed).is(http.StatusBadRequest).has(`id="addresses-note"`, typed)
	assert.NotContains(t, c.post("/new-user", "name", typed, "role", "viewer", "password", password).
		is(http.StatusBadRequest).has("Choose at least one app", typed).body, password)
	assert.Equal(t, "local", r.job("taken").Handler)
}

func TestAJobThatNothingCanRunSaysSo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.put(jobs.Job{Name: "served", Handler: "local"}, jobs.Job{Name: "mistyped", Handler: "locl"})
	c := r.signIn("vera", console.Viewer)
	c.get("/jobs/mistyped").has("no running node has the handler locl")
	assert.NotContains(t, c.get("/jobs/served").is(http.StatusOK).body, "cannot run")
}

func TestALogOnAWorkerThatIsGoneIsExplained(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	worker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/log") {
			panic(http.ErrAbortHandler)
		}
		_, _ = w.Write([]byte(`{"code":200}`))
	}))
	t.Cleanup(worker.Close)
	c := r.signIn("root", console.Admin)
	c.post("/new-app", "name", "fixed", "addresses", " "+worker.URL+" \r\n").is(http.StatusSeeOther)
	c.get("/workers").has(worker.URL, "fixed addresses")
	r.put(jobs.Job{Name: "a", App: "fixed", Handler: "h"})
	id := r.runUntil("a", jobs.Running).ID

	path := fmt.Sprintf("/runs/%d/log", id)
	require.Eventually(t, func() bool { return r.api.get("/api/v1"+path).status == http.StatusBadGateway }, patience, 5*time.Millisecond)
	c.get(path).is(http.StatusOK).has("The log is on the worker", `"done":false`)
}

func TestPagesAreNeitherCachedNorOpenToOtherSources(t *testing.T) {
	t.Parallel()
	c := newRig(t).client()
	login := c.get("/login").is(http.StatusOK)
	assert.Equal(t, "no-store", login.header.Get("Cache-Control"))
	assert.Contains(t, login.header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.NotRegexp(t, `unsafe|\*|https?:`, login.header.Get("Content-Security-Policy"))

	script := regexp.MustCompile(`/static/console\.js\?v=\w+`).FindString(login.body)
	assert.Contains(t, c.get(script).is(http.StatusOK).header.Get("Cache-Control"), "immutable")
	c.get("/static/lib/uPlot.LICENSE").is(http.StatusOK)
	c.get("/static/lib").is(http.StatusNotFound)
}
