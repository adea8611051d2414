package console_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

func TestAJobIsPutAndItsRunsAreListed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.startWorker("billing")
	r.api.send(http.MethodPut, "/api/v1/jobs/nightly", `{"app":"billing","handler":"echo","params":"eu","triggers":[{"cron":"0 0 2 1 1 ?"}]}`).is(http.StatusOK)
	r.await(decoded[jobs.Run](r.api.send(http.MethodPost, "/api/v1/jobs/nightly/run", "")).ID, jobs.Succeeded)
	r.api.get("/api/v1/runs?job=nightly").has(`{"runs":[{"id":`, `,"job":"nightly"`, `"planned":`, `"attempt":1,"state":"succeeded","message":"did eu"`)
	assert.Len(t, decoded[jobs.RunPage](r.api.get("/api/v1/runs?state=Failed,succeeded&from=2001-01-01T00:00:00Z")).Runs, 1)
	assert.Empty(t, decoded[jobs.RunPage](r.api.get("/api/v1/runs?to=2001-01-01T08:00:00+08:00")).Runs, "a + that nobody escaped")
}

func TestARefusalNamesTheFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const good = `{"handler":"h"}`
	for _, c := range []struct{ line, body, want string }{
		{"PUT /jobs/a", ``, `"field":"handler"`},
		{"PUT /jobs/a", `{"handler":"h","trigger":[]}`, `"field":"trigger"`},
		{"PUT /jobs/a", `{"handler":"h","handler":"i"}`, `is given twice`},
		{"PUT /jobs/a", `{"handler":"h","name":"b"}`, `"field":"name"`},
		{"PUT /jobs/a", `{"handler":"h","timeout":30}`, `"field":"timeout"`},
		{"PUT /jobs/a", `{"handler":"h","params":{"a":1}}`, `"field":"params"`},
		{"PUT /jobs/a", `{"handler":"h","triggers":[{"every":"1s"},{"cron":"0 0 9 ? * 2"}]}`, `"field":"triggers[1].cron"`},
		{"PUT /jobs/a", `{"handler":"h"} trailing`, `not JSON: line 1`},
		{"PUT /jobs/a", `[]`, `must be an object`},
		{"PUT /jobs/a", "{\"handler\":\"\xff\"}", `not UTF-8`},
		{"PUT /jobs/a?dry_run=true", good, `"field":"dry_run"`},
		{"PUT /jobs/a?dryRun=perhaps", good, `"field":"dryRun"`},
		{"POST /jobs", `{"jobs":[{"name":"a","handler":"h"},{"name":"b"}]}`, `{"job":"b","field":"handler"`},
		{"POST /jobs", `{}`, `"field":"jobs"`},
		{"GET /jobs?limit=-1", ``, `"field":"limit"`},
		{"GET /jobs?search=%00", ``, `"field":"search"`},
		{"GET /runs?state=done", ``, `"field":"state"`},
		{"GET /runs?from=yesterday", ``, `"field":"from"`},
		{"GET /runs?after=nonsense", ``, `"field":"after"`},
		{"GET /audit?after=%ff", ``, `"field":"after"`},
		{"GET /stats?step=1s", ``, `"field":"step"`},
		{"PUT /apps/a", `{"addresses":["ftp://a"]}`, `"field":"addresses`},
		{"PUT /users/a", `{"role":"admin"}`, `"field":"password"`},
	} {
		method, path, _ := strings.Cut(c.line, " ")
		r.api.send(method, "/api/v1"+path, c.body).is(http.StatusBadRequest).has(c.want)
	}
	r.api.send(http.MethodPut, "/api/v1/jobs/a?dryRun", good).is(http.StatusOK).has(`"created"`)
	assert.JSONEq(t, `{"jobs":[]}`, r.api.get("/api/v1/jobs").body)
	assert.JSONEq(t, `{"entries":[]}`, r.api.get("/api/v1/audit").body)

	r.api.get("/api/v1/runs/first").is(http.StatusNotFound).has(`{"error":`)
	r.api.get("/api/v2/jobs").is(http.StatusNotFound).has(`{"error":`)
	assert.Equal(t, "GET, PUT, DELETE", r.api.send(http.MethodPatch, "/api/v1/jobs/a", "").is(http.StatusMethodNotAllowed).header.Get("Allow"))
}

func TestABodyPastTheLimitIsRefusedUnread(t *testing.T) {
	t.Parallel()
	request := httptest.NewRequest(http.MethodPost, prefix+"/api/v1/jobs", nil)
	request.Header.Set("Authorization", "bearer "+adminToken)
	request.ContentLength = 33 << 20
	response := httptest.NewRecorder()
	newRig(t).console.ServeHTTP(response, request)
	assert.Equal(t, http.StatusRequestEntityTooLarge, response.Code)
	assert.Contains(t, response.Body.String(), "32 MiB")
}

func TestWhatWasReadCanBePutBackUnlessItHasChanged(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.put(jobs.Job{Name: "a", Handler: "h", Params: "secret one", Triggers: []jobs.Trigger{jobs.Cron("0 2 * * *")}})
	read := r.api.get("/api/v1/jobs/a").body
	r.api.send(http.MethodPut, "/api/v1/jobs/a", read).is(http.StatusOK).has(`"unchanged"`)
	r.api.send(http.MethodPut, "/api/v1/jobs/a", strings.Replace(read, "secret one", "secret two", 1)).is(http.StatusOK).has(`"updated"`)
	r.api.send(http.MethodPut, "/api/v1/jobs/a", read).is(http.StatusConflict)
	assert.Equal(t, "secret two", r.job("a").Params)
	assert.NotContains(t, r.api.get("/api/v1/audit").has(`"detail":"params"`).body, "secret")
}

func TestAnyNameTravelsInAPath(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("olga", console.Operator)
	for _, name := range []string{markup, "a/b", "a/../b", "a//b/", "a/edit", "50% off?", "#1", "a+b c", `a\b`, "new-job", "...", "😀", "/a"} {
		path := "/jobs/" + url.PathEscape(name)
		r.api.send(http.MethodPut, "/api/v1"+path, `{"handler":"local"}`).is(http.StatusOK)
		assert.Equal(t, name, decoded[jobs.JobInfo](r.api.get("/api/v1"+path)).Name)
		assert.Equal(t, prefix+path, c.post(path+"/edit", "handler", "other").is(http.StatusSeeOther).header.Get("Location"))
		c.get(path).is(http.StatusOK).has("other")
	}
}

func TestPagingGivesEachEntryOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for i := range 7 {
		r.api.send(http.MethodPut, fmt.Sprint("/api/v1/jobs/j", i), `{"handler":"local"}`).is(http.StatusOK)
		r.runUntil(fmt.Sprint("j", i), jobs.Succeeded)
	}
	type item struct{ Name, Job, Subject string }
	for path, want := range map[string]string{"jobs": "j0j1j2j3j4j5j6", "runs": "j6j5j4j3j2j1j0", "audit": "j6j5j4j3j2j1j0"} {
		got := ""
		for after := ""; ; {
			page := decoded[struct {
				Jobs, Runs, Entries []item
				Next                string
			}](r.api.get("/api/v1/" + path + "?limit=3&after=" + url.QueryEscape(after)))
			for _, item := range append(append(page.Jobs, page.Runs...), page.Entries...) {
				got += item.Name + item.Job + item.Subject
			}
			if after = page.Next; after == "" {
				break
			}
		}
		assert.Equal(t, want, got, path)
	}
}

func TestAFailingStoreIsLoggedAndNotShown(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var log bytes.Buffer
	c := console.New(r.Scheduler, console.WithLogger(slog.New(slog.NewTextHandler(&log, nil))),
		console.WithAuthenticator(func(*http.Request) (console.User, bool) { return console.User{Role: console.Admin}, true }))
	require.NoError(t, r.store.Close())

	for _, request := range []*http.Request{
		httptest.NewRequest(http.MethodGet, "/api/v1/jobs", nil),
		httptest.NewRequest(http.MethodGet, "/jobs", nil),
		httptest.NewRequest(http.MethodPost, "/new-job", strings.NewReader("name=typed-with-care&handler=h")),
	} {
		log.Reset()
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response := httptest.NewRecorder()
		c.ServeHTTP(response, request)
		assert.Equal(t, http.StatusInternalServerError, response.Code)
		assert.Contains(t, log.String(), "closed")
		assert.NotContains(t, response.Body.String(), "closed")
		if request.Method == http.MethodPost {
			assert.Contains(t, response.Body.String(), "typed-with-care")
		}
	}
}
