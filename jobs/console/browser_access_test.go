package console_test

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

// Everyone sees what is theirs, and can get in.

func TestBrowserShowsNoNameOfAnotherAppsJob(t *testing.T) {
	t.Parallel()
	b := newBrowser(newRig(t))
	b.put(
		jobs.Job{Name: "mine", App: "billing", Handler: "echo", Children: []string{"hidden-child", "my child"}},
		jobs.Job{Name: "my child", App: "billing", Handler: "echo"},
		jobs.Job{Name: "hidden-child", App: "other", Handler: "echo", Children: []string{"my grandchild"}},
		jobs.Job{Name: "my grandchild", App: "billing", Handler: "echo"},
	)
	c := b.signIn("olga", console.Operator, "billing")
	hidesThem := func() {
		t.Helper()
		assert.NotContains(t, evaluate[string](b, "document.body.outerHTML"), "hidden-")
	}
	b.open("/jobs/mine")
	b.signInAs("olga")
	b.sees("main", "my child")
	hidesThem()
	b.follow("Edit")
	hidesThem()
	b.fill("params", "changed")
	b.follow("Save changes")
	assert.Equal(t, []string{"hidden-child", "my child"}, b.job("mine").Children)

	b.open("/jobs/my%20grandchild")
	b.load(http.StatusConflict, click("Delete"))
	b.sees("#undone", "it is the child of one that remains")
	hidesThem()
	b.follow("Edit")
	b.fill("children", "mine")
	b.load(http.StatusBadRequest, click("Save changes"))
	b.sees("#children-note", "Makes a cycle")
	hidesThem()

	b.Handle("fail", func(context.Context, jobs.Run) error { return errors.New("no") })
	b.put(
		jobs.Job{Name: "hidden-root", Handler: "local", Children: []string{"hidden-parent"}},
		jobs.Job{Name: "hidden-parent", Handler: "fail", Children: []string{"my join"}},
		jobs.Job{Name: "my join", App: "billing", Handler: "echo", Join: true},
	)
	b.runUntil("hidden-root", jobs.Succeeded)
	b.open("/runs")
	b.sees("main", "one of its parents failed")
	hidesThem()

	for _, path := range []string{"/jobs", "/upcoming", "/jobs/mine", "/runs"} {
		assert.NotContains(t, c.get("/api/v1"+path).is(http.StatusOK).body, "hidden-")
	}
	c.send(http.MethodPut, "/api/v1/jobs/mine", c.get("/api/v1/jobs/mine").body).has(`"unchanged"`)
}

func TestBrowserStaysSignedInToTwoConsolesOfOneHost(t *testing.T) {
	b := signedInBrowser(t, console.Viewer)
	first, second := b.rig, newRig(t)
	second.addUser("vera", console.Viewer)
	b.rig = second
	b.open("/")
	b.signInAs("vera")

	b.rig = first
	b.open("/login?next=/ops/runs")
	b.sees("body", "sam", "No runs yet")
	b.follow("Sign out")
	b.open("/")
	b.sees("main", "Sign in")
	b.rig = second
	b.open("/")
	b.sees("header", "vera")
}

func TestThereIsAlwaysAWayBackIn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, err := r.console.EnsureAdmin(t.Context())
	require.NoError(t, err)
	const demotion = `{"role":"viewer","allApps":true}`
	r.api.send(http.MethodPut, "/api/v1/users/admin", demotion).is(http.StatusConflict).has("the last administrator")
	r.api.send(http.MethodDelete, "/api/v1/users/admin", "").is(http.StatusConflict)

	r.addUser("root", console.Admin)
	r.api.send(http.MethodPut, "/api/v1/users/admin", demotion).is(http.StatusOK)
	c := r.client()
	for range 5 {
		c.post("/login", "name", "admin", "password", "forgotten").is(http.StatusUnauthorized)
	}
	c.post("/login", "name", "admin", "password", "forgotten").is(http.StatusTooManyRequests)

	// The command that resets a password is another process, with a console of its own.
	reset, err := console.New(r.Scheduler).ResetPassword(t.Context(), "admin")
	require.NoError(t, err)
	c.post("/login", "name", "admin", "password", reset).is(http.StatusSeeOther)
	c.get("/users").is(http.StatusOK)
}
