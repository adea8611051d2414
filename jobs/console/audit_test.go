package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

// trail gives the entries of all pages, the latest first.
func trail(c *client, path string) (lines []string) {
	for after := ""; ; {
		page := decoded[ops.AuditTrail](c.get("/api/v1" + path + "&after=" + url.QueryEscape(after)))
		for _, entry := range page.Entries {
			lines = append(lines, strings.Join(strings.Fields(entry.Action+" "+entry.Subject+" "+entry.Detail), " "))
		}
		if after = page.Next; after == "" {
			return lines
		}
	}
}

func TestTheTrailHasEachChangeAndNothingElse(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	post := func(path, body string) {
		assert.Less(t, r.api.send(http.MethodPost, "/api/v1"+path, body).status, 300, path)
	}
	post("/jobs", `{"jobs":[{"name":"a","handler":"h","group":"g","paused":true}]}`)
	post("/jobs/a/pause", "")
	post("/jobs", `{"jobs":[{"name":"ab","handler":"h"},{"name":"c","handler":"h"}]}`)
	post("/jobs/c/resume", "")
	post("/groups/g/resume", "")
	post("/jobs", `{"jobs":[{"name":"a","handler":"i","group":"g","paused":true},{"name":"ab","handler":"h","paused":true},{"name":"c","handler":"h"}]}`)

	assert.Equal(t, []string{"paused job ab", "updated job a", "created jobs ab, c", "paused job a", "created job a"}, trail(r.api, "/audit?limit=2"))
	assert.Equal(t, []string{"paused job ab", "created job ab one of 2 at once"}, trail(r.api, "/audit?job=ab"))
	post("/jobs/a/run", "")
	post("/jobs/a/resume", "")
	assert.Regexp(t, `^resumed job a,ran job a run \d+,updated job a,`, strings.Join(trail(r.api, "/audit?job=a&limit=2"), ","))
	viewer := r.signIn("vera", console.Viewer)
	assert.Equal(t, []string{"resumed job a", "updated job a", "paused job a", "created job a"}, trail(viewer, "/jobs/a/changes?limit=1"))
	assert.NotContains(t, viewer.get("/api/v1/jobs/a/changes").body, "address")
}

func TestTheTrailIsFiltered(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	olga := r.signIn("olga", console.Operator)
	olga.send(http.MethodPut, "/api/v1/jobs/Needle", `{"handler":"h"}`).is(http.StatusOK)
	between := url.QueryEscape(time.Now().Format(time.RFC3339Nano))
	// More than one page of a search looks through.
	var hay []jobs.Job
	for i := range 1000 {
		hay = append(hay, jobs.Job{Name: fmt.Sprintf("%0190d", i), Handler: "h", Group: "hay"})
	}
	r.put(hay...)
	for _, change := range []string{"pause", "resume", "pause", "delete"} {
		r.api.send(http.MethodPost, "/api/v1/batch/"+change+"?group=hay", "").is(http.StatusOK)
	}

	assert.Equal(t, []string{"created job Needle", "signed in"}, trail(r.api, "/audit?user=OLGA"))
	assert.Equal(t, []string{"created job Needle"}, trail(r.api, "/audit?search=needle+CREATED"))
	assert.Len(t, trail(r.api, "/audit?to="+between), 3)
	assert.Len(t, trail(r.api, "/audit?from="+between), 8)
	assert.Len(t, trail(r.api, "/audit?to=9999-01-01T00:00:00Z&from=1900-01-01T00:00:00Z"), 11)
	assert.Empty(t, trail(r.api, "/audit?to=1900-01-01T00:00:00Z"))
	r.signIn("root", console.Admin).get("/audit?search=needle").has("Search further back")
}

func TestJobsAreChangedByTheFiltersOfTheList(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.put(
		jobs.Job{Name: "mail-1", App: "billing", Handler: "h"},
		jobs.Job{Name: "mail-2", App: "billing", Handler: "h", Paused: true},
		jobs.Job{Name: "mail-3", App: "other", Handler: "h"},
	)
	olga := r.signIn("olga", console.Operator, "billing")
	batch := func(c *client, call, body string) reply { return c.send(http.MethodPost, "/api/v1/batch/"+call, body) }
	for _, call := range []string{"delete", "delete?search=", "delete?all=", "delete?app=+&failing=false&all=false"} {
		batch(r.api, call, "").is(http.StatusBadRequest)
	}
	for _, call := range []string{"delete?app=&paused", "delete?paused=", "pause?search=mail&group=", "resume?app=billing&search=+"} {
		batch(r.api, call, "").is(http.StatusBadRequest).has("is blank")
	}
	r.api.send(http.MethodPost, "/api/v1/jobs?prune=true&app=billing&group=", `{"jobs":[{"name":"mail-1","app":"billing","handler":"h"}]}`).
		is(http.StatusBadRequest).has("is blank")
	batch(r.api, "delete?app=other", `{"names":["mail-1"]}`).is(http.StatusBadRequest).has("not both")

	assert.JSONEq(t, `{"names":["mail-1","mail-3"]}`, batch(r.api, "pause?search=mail&dryRun", "").body)
	assert.JSONEq(t, `{"names":["mail-1"]}`, batch(olga, "pause?all", "").body)
	assert.JSONEq(t, `{"names":[]}`, batch(olga, "delete?app=other", "").body)
	assert.JSONEq(t, `{"names":["mail-1","mail-2"]}`, batch(r.api, "delete?paused", "").body)
	assert.Equal(t, jobs.Counts{Jobs: 1}, decoded[jobs.Counts](r.api.get("/api/v1/counts")))

	r.put(jobs.Job{Name: "once", Handler: "local", Triggers: []jobs.Trigger{jobs.At(time.Now())}})
	require.Eventually(t, func() bool { return strings.Contains(r.api.get("/api/v1/jobs?ended").body, "once") }, patience, 5*time.Millisecond)
	r.signIn("vera", console.Viewer).get("/jobs?status=ended").has("1 job<", ">once<")
	assert.JSONEq(t, `{"names":["once"]}`, batch(r.api, "delete?ended", "").body)
}
