package center_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
)

func (r *rig) apps() []center.App {
	apps, err := r.center.Apps(r.ctx)
	require.NoError(r, err)
	return apps
}

func TestRegistrationsComeAndGo(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startJava("a:1")
		r.startJava("b:1").kill()
		registered := r.scheduler.Now()
		r.pass(3 * time.Second)
		workers := r.apps()[0].Workers
		require.Len(r, workers, 2)
		assert.WithinDuration(r, registered, workers[0].Heartbeat, time.Millisecond)
		assert.True(r, workers[0].Alive)
		assert.False(r, workers[1].Alive)
		assert.Contains(r, workers[1].Problem, "connection refused")

		r.post("/xxl-job-admin/api/registryRemove", token, registration(app, "http://a:1"))
		assert.Len(r, r.apps()[0].Workers, 1)
		r.pass(90 * time.Second)
		assert.Empty(r, r.apps()[0].Workers)
		require.NoError(r, r.center.DeleteApp(r.ctx, app))
		assert.Empty(r, r.apps())
	})
}

func TestTokenActsOnlyForItsApp(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		own, err := r.center.RotateToken(r.ctx, "vault")
		require.NoError(r, err)
		assert.Equal(r, 500, r.post("/api/registry", token, registration("vault", "v:1")).Code)
		assert.Equal(r, 500, r.post("/api/registry", own, registration(app, "v:1")).Code)
		assert.Equal(r, 200, r.post("/api/registry", own, registration("vault", "v:1")).Code)
		assert.Equal(r, 500, r.post("/api/registryRemove", token, registration("vault", "v:1")).Code)

		v, _ := r.startUnregistered("v:1"), r.startJava("a:1")
		r.put(jobs.Job{})
		r.put(jobs.Job{Name: "secret", App: "vault"})
		shared, secret := r.fire("job"), r.fire("secret")
		r.report(own, shared, 500, "")
		r.report(token, secret, 500, "")
		r.report(token, shared, 200, "")
		r.report(own, secret, 200, "")
		r.requireRun(shared, jobs.Succeeded, "")
		r.requireRun(secret, jobs.Succeeded, "")
		v.with(func() { assert.Equal(r, map[string]bool{own: true}, v.tokens) })
	})
}

func TestNewTokenNeverReachesAnOldAddress(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		a := r.startJava("a:1")
		r.put(jobs.Job{Overlap: jobs.AllowOverlap})
		id := r.fire("job")
		r.pass(time.Second)
		_, err := r.center.RotateToken(r.ctx, app)
		require.NoError(r, err)
		assert.Equal(r, []center.App{{Name: app, OwnToken: true, Workers: []center.Worker{}}}, r.apps())

		r.fire("job")
		_, err = r.center.Log(r.ctx, id, 1)
		assert.ErrorIs(r, err, center.ErrWorker)
		r.pass(15 * time.Second)
		r.requireRun(id, jobs.Running, "present token")
		a.with(func() { assert.Equal(r, map[string]bool{token: true}, a.tokens) })
	})
}

func TestBadRequestsAreRefused(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		good := registration(app, "a:1")
		for _, c := range []struct{ path, token, body, want string }{
			{"/api/registry", "", good, "token is wrong"},
			{"/api/registry", "default_token", good, "token is wrong"},
			{"/api/callback", "other", "[]", "token is wrong"},
			{"/api/callback", token, "[", "not valid"},
			{"/api/registry", token, "{}", "registryGroup"},
			{"/api/registry", token, registration(" ", "a:1"), "registryKey"},
			{"/api/registry", token, registration("a\nb", "a:1"), "registryKey"},
			{"/api/registry", token, registration(app, "ftp://a"), "registryValue"},
			{"/api/registry", token, strings.Repeat(" ", 1<<20) + good, "over the limit"},
		} {
			reply := r.post(c.path, c.token, c.body)
			assert.Equal(r, 500, reply.Code)
			assert.Contains(r, reply.Msg, c.want)
		}
		assert.ErrorContains(r, r.center.PutApp(r.ctx, app, []string{"a:1", "a b"}), "addresses[1]")
		assert.ErrorIs(r, r.center.PutApp(r.ctx, app, make([]string, 1000+1)), jobs.ErrInvalid)
		assert.Empty(r, r.apps())
	})
}

func TestDeleteApp(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		assert.ErrorIs(r, r.center.DeleteApp(r.ctx, app), jobs.ErrNotFound)
		own, err := r.center.RotateToken(r.ctx, app)
		require.NoError(r, err)
		require.NoError(r, r.center.PutApp(r.ctx, app, []string{"a:1"}))
		assert.True(r, r.apps()[0].OwnToken, "putting keeps the token")
		r.put(jobs.Job{})
		assert.ErrorIs(r, r.center.DeleteApp(r.ctx, app), jobs.ErrConflict)
		require.NoError(r, r.scheduler.Delete(r.ctx, "job"))
		require.NoError(r, r.center.DeleteApp(r.ctx, app))
		assert.Empty(r, r.apps())
		assert.Equal(r, 500, r.report(own, 1, 200, "").Code)
	})
}

func TestSharedTokenIsGeneratedOnce(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		assert.Empty(r, r.center.GeneratedToken())
		generated := r.startCenter("center:2", center.WithWorkerToken("")).center.GeneratedToken()
		assert.GreaterOrEqual(r, len(generated), 26)
		r.node = r.startCenter("center:3", center.WithWorkerToken(""))
		assert.Empty(r, r.center.GeneratedToken())
		assert.Equal(r, 200, r.report(generated, 1, 200, "").Code)

		for _, bad := range []center.Option{center.WithWorkerToken("default_token"), center.WithWorkerToken(" "), center.WithWebhook("hooks")} {
			_, err := center.New(r.ctx, jobs.NewScheduler(r.store), bad)
			assert.Error(r, err)
		}
	})
}
