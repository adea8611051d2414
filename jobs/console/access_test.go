package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

// leastRole is the policy, stated apart from the table of routes.
func leastRole(route console.Route) console.Role {
	section := strings.Split(strings.TrimPrefix(route.Path, "/api/v1"), "/")[1]
	switch {
	case section == "login" || section == "static":
		return ""
	case route.Path == "/api/v1/apps" || route.Path == "/api/v1/preview" || slices.Contains([]string{"logout", "account", "zone"}, section):
		return console.Viewer
	case slices.Contains([]string{"users", "new-user", "apps", "new-app", "channels", "new-channel", "audit"}, section):
		return console.Admin
	case route.Method != http.MethodGet || strings.HasPrefix(section, "new-") || section == "matching" || slices.Contains([]string{"edit", "backfill"}, path.Base(route.Path)):
		return console.Operator
	}
	return console.Viewer
}

func fill(route console.Route, name string, id int64) string {
	return strings.NewReplacer("{name}", url.PathEscape(name), "{id}", fmt.Sprint(id), "{$}", "", "{file...}", "base.css").Replace(route.Path)
}

func TestEveryRouteEnforcesItsRole(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	routes := r.console.Routes()
	// Signing out must come last.
	logout := slices.IndexFunc(routes, func(route console.Route) bool { return route.Path == "/logout" })
	routes = slices.Concat(routes[:logout], routes[logout+1:], routes[logout:logout+1])

	for _, role := range []console.Role{console.Viewer, console.Operator, console.Admin} {
		c := r.signIn(string(role), role)
		for _, route := range routes {
			status, least := c.send(route.Method, fill(route, "absent", 1), "").status, leastRole(route)
			if least != "" && !(console.User{Role: role}).Is(least) {
				assert.Equal(t, http.StatusForbidden, status, "%s: %v", role, route)
			} else {
				assert.NotContains(t, []int{http.StatusForbidden, http.StatusInternalServerError}, status, "%s: %v", role, route)
			}
		}
	}

	for _, token := range []string{"", "wrong", workerToken} {
		stranger := r.client()
		stranger.header.Set("Authorization", "Bearer "+token)
		stranger.header.Set("Cookie", "punctual_session="+token)
		for _, route := range routes {
			switch reply := stranger.send(route.Method, fill(route, "absent", 1), ""); {
			case leastRole(route) == "":
			case strings.HasPrefix(route.Path, "/api/"):
				reply.is(http.StatusUnauthorized)
			default:
				assert.Contains(t, reply.is(http.StatusSeeOther).header.Get("Location"), prefix+"/login", route)
			}
		}
	}
}

func TestNoRouteTakesAChangeFromAnotherSite(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("root", console.Admin)
	for name, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "https://elsewhere.example"} {
		c.header = http.Header{name: {value}}
		for _, route := range r.console.Routes() {
			if route.Method != http.MethodGet {
				c.send(route.Method, fill(route, "absent", 1), "").is(http.StatusForbidden).has("another site")
			}
		}
	}
}

func TestNoRouteShowsOrChangesAnotherAppsJobs(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.startWorker("hidden-app")
	r.put(
		jobs.Job{Name: "theirs", App: "hidden-app", Group: "hidden-group", Handler: "fail", Params: "hidden-params", Triggers: []jobs.Trigger{jobs.Cron("0 0 1 1 *")}},
		jobs.Job{Name: "hidden-local", Handler: "local"},
		jobs.Job{Name: "mine", App: "billing", Handler: "echo"},
	)
	run := r.runUntil("theirs", jobs.Failed)
	before := r.job("theirs")
	c := r.signIn("olga", console.Operator, "billing")

	for _, route := range r.console.Routes() {
		aboutTheirs := strings.Contains(route.Path, "{name}") || strings.Contains(route.Path, "{id}")
		if !aboutTheirs && route.Method != http.MethodGet {
			continue
		}
		path := fill(route, "theirs", run.ID)
		reply := c.send(route.Method, path, "")
		assert.NotContains(t, reply.body, "hidden-", route)
		if aboutTheirs {
			assert.Contains(t, []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound}, reply.status, route)
		} else {
			assert.NotContains(t, reply.body, "theirs", route)
		}
	}
	assert.JSONEq(t, `{"runs":[]}`, c.get("/api/v1/runs?job=theirs&app=hidden-app").body)
	assert.Equal(t, jobs.Counts{Jobs: 1}, decoded[jobs.Counts](c.get("/api/v1/counts")))
	assert.NotContains(t, c.get("/api/v1/stats").body, `"failed":1`)
	c.get("/new-job?copy=theirs").is(http.StatusNotFound)

	for body, field := range map[string]string{
		`{"name":"theirs","app":"billing","handler":"h"}`:                     "name",
		`{"name":" theirs ","app":"billing","handler":"h"}`:                   "name",
		`{"name":"mine","app":"hidden-app","handler":"h"}`:                    "app",
		`{"name":"mine","handler":"local"}`:                                   "app",
		`{"name":"mine","app":"billing","handler":"h","children":["theirs"]}`: "children[0]",
	} {
		c.send(http.MethodPost, "/api/v1/jobs", `{"jobs":[`+body+`]}`).is(http.StatusBadRequest).has(`"field":"` + field + `"`)
	}
	for _, change := range []string{"pause", "resume", "delete"} {
		c.send(http.MethodPost, "/api/v1/batch/"+change, `{"names":["mine","theirs"]}`).is(http.StatusNotFound)
	}
	assert.Equal(t, before, r.job("theirs"))

	c.send(http.MethodPost, "/api/v1/jobs", `{"jobs":[
		{"name":"mine","app":"billing","handler":"h","children":["new"]}, {"name":"new","app":"billing","handler":"h"}
	]}`).is(http.StatusOK).has("updated", "created")
}

func TestANewConsoleLetsNobodyIn(t *testing.T) {
	t.Parallel()
	r := newRig(t, console.WithAdminToken(""))
	for _, header := range []string{"", "Bearer", "Bearer ", "Bearer " + adminToken} {
		r.api.header.Set("Authorization", header)
		r.api.get("/api/v1/jobs").is(http.StatusUnauthorized)
	}
	for _, guess := range []string{"", "admin", "123456"} {
		r.client().post("/login", "name", "admin", "password", guess).is(http.StatusUnauthorized).has("Wrong name or password.")
	}
}

func TestTheProgramsOwnLoginReplacesOurs(t *testing.T) {
	t.Parallel()
	r := startRig(t, filepath.Join(t.TempDir(), "jobs.db"), false, console.WithAuthenticator(func(r *http.Request) (console.User, bool) {
		role := r.Header.Get("Role")
		return console.User{Name: "from the program", Role: console.Role(role), AllApps: true}, role != ""
	}))
	c := r.client()
	c.get("/").is(http.StatusUnauthorized)
	c.get("/login").is(http.StatusNotFound)
	c.header.Set("Role", "unheard of")
	c.get("/").is(http.StatusForbidden)

	c.header.Set("Role", "admin")
	c.post("/new-job", "name", "report", "handler", "local").is(http.StatusSeeOther)
	run := r.runUntil("report", jobs.Succeeded)
	require.NoError(t, r.PutCalendar(t.Context(), jobs.Calendar{Name: "report", Dates: []string{"12-25"}}))
	for _, route := range r.console.Routes() {
		assert.NotRegexp(t, "users|login|apps|/log$", route.Path)
		if route.Method == http.MethodGet {
			c.get(fill(route, "report", run.ID)).is(http.StatusOK)
		}
	}
	c.get("/audit").has("from the program", "created job")
	r.api.get("/api/v1/jobs/report").is(http.StatusOK)
}

func TestASessionAndAResetHoldAcrossCenters(t *testing.T) {
	t.Parallel()
	db := pgtest.URL(t)
	first, second := startRig(t, db, true), startRig(t, db, true)
	generated, err := first.console.EnsureAdmin(t.Context())
	require.NoError(t, err)
	again, err := second.console.EnsureAdmin(t.Context())
	require.NoError(t, err)
	assert.Empty(t, again)

	c := first.client()
	cookie := c.post("/login", "name", "admin", "password", generated).is(http.StatusSeeOther).header.Get("Set-Cookie")
	assert.Regexp(t, `^punctual_session=\w+; Path=/ops; Max-Age=604800; HttpOnly; SameSite=Lax$`, cookie)
	c.url = second.url
	c.get("/audit").is(http.StatusOK).has("signed in")

	reset, err := first.console.ResetPassword(t.Context(), "admin")
	require.NoError(t, err)
	c.get("/").is(http.StatusSeeOther)
	c.post("/login", "name", "admin", "password", generated).is(http.StatusUnauthorized)
	c.header.Set("X-Forwarded-Proto", "https")
	assert.Contains(t, c.post("/login", "name", "admin", "password", reset).is(http.StatusSeeOther).header.Get("Set-Cookie"), "Secure")

	_, err = first.console.ResetPassword(t.Context(), "nobody")
	assert.ErrorIs(t, err, jobs.ErrNotFound)
}

func TestLoginIsThrottledAndLeadsOnlyToOurPages(t *testing.T) {
	t.Parallel()
	r := newRig(t, console.WithPrefix(prefix+"/"))
	r.addUser("vera", console.Viewer)
	for next, want := range map[string]string{
		"/ops/runs?job=a":           "/ops/runs?job=a",
		"https://elsewhere.example": "/ops/",
		"//elsewhere.example/ops/":  "/ops/",
		`/\elsewhere.example`:       "/ops/",
		"/ops/../other":             "/ops/",
	} {
		assert.Equal(t, want, r.client().post("/login", "name", "vera", "password", password, "next", next).header.Get("Location"), next)
	}
	for range 5 {
		r.client().post("/login", "name", "vera", "password", "wrong").is(http.StatusUnauthorized)
	}
	r.client().post("/login", "name", "vera", "password", password).is(http.StatusTooManyRequests).has("Too many failed attempts")
	r.client().post("/login", "name", strings.Repeat("x", 20_000)).is(http.StatusRequestEntityTooLarge)
}

func TestUsersCannotLockThemselvesOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("root", console.Admin)
	c.post("/users/ROOT/delete").is(http.StatusConflict)
	c.post("/users/root", "role", "viewer", "allApps", "true").is(http.StatusBadRequest).has("Only another administrator")

	const next = "another long password"
	c.post("/account", "current", "wrong", "password", next, "again", next).is(http.StatusBadRequest).has("not your password")
	c.post("/account", "current", password, "password", next, "again", "mistyped").is(http.StatusBadRequest).has("Differs")
	c.post("/account", "current", password, "password", next, "again", next).is(http.StatusSeeOther)
	c.get("/users").is(http.StatusOK)
	r.client().post("/login", "name", "root", "password", next).is(http.StatusSeeOther)
}
