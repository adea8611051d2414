package xxl_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/internal/xxltest"
	"github.com/punctual/punctual/jobs/xxl"
)

func TestRegistersAndWithdraws(t *testing.T) {
	withRig(t, func(r *rig) {
		const who = " {EXECUTOR demo-app http://worker:1/ true}"
		assert.Equal(r, []string{"/api/registry" + who}, r.center.registrations())
		time.Sleep(15 * time.Second)
		require.NoError(r, r.stop())
		assert.Equal(r, []string{"/api/registry" + who, "/api/registry" + who, "/api/registryRemove" + who}, r.center.registrations())
	})
}

func TestOneBadHandlerFailsOnlyItsRun(t *testing.T) {
	withRig(t, func(r *rig) {
		for i, handler := range []string{"boom", "exit", "fail", "quiet"} {
			r.run(int64(i+1), handler, "")
		}
		assert.Equal(r, []string{"1 500 panic: boom", "2 500 task called runtime.Goexit", "3 500 refused by handler", "4 200 "}, r.center.outcomes())
		page, err := r.client.Log(r.Context(), wire.AttemptKey{AttemptID: 1}, 1)
		require.NoError(r, err)
		assert.Contains(r, page.Text, "panic: boom")
		assert.NotContains(r, page.Text, "goroutine")
	})
}

func TestBlockStrategies(t *testing.T) {
	for block, want := range map[string][]string{
		wire.BlockSerial:  {"1 200 slept", "2 200 slept", "3 200 slept"},
		"unheard of":      {"1 200 slept", "2 200 slept", "3 200 slept"},
		wire.BlockDiscard: {"1 200 slept", "2 200 slept"},
		wire.BlockCover:   {"2 500 replaced by a newer run before it started", "1 500 replaced by a newer run", "3 200 slept"},
	} {
		withRig(t, func(r *rig) {
			r.run(1, "sleep", "1000")
			r.run(2, "sleep", "10")
			third := request(3, "sleep", "10")
			third.Block = block
			if err := r.send(third); block == wire.BlockDiscard {
				var refusal *wire.Refusal
				require.ErrorAs(r, err, &refusal)
				assert.True(r, refusal.Busy())
			} else {
				require.NoError(r, err)
			}
			assert.Error(r, r.client.IdleBeat(r.Context(), 1))
			time.Sleep(2 * time.Second)
			assert.Equal(r, want, r.center.outcomes(), block)
			assert.NoError(r, r.client.IdleBeat(r.Context(), 1))
		})
	}
}

func TestKillCanSingleOutARun(t *testing.T) {
	withRig(t, func(r *rig) {
		for id := range int64(3) {
			r.run(id+1, "sleep", "1000")
		}
		require.NoError(r, r.client.Kill(r.Context(), wire.JobRequest{JobID: 1, AttemptID: 2}))
		require.NoError(r, r.client.Kill(r.Context(), wire.JobRequest{JobID: 1, AttemptID: 1}))
		time.Sleep(time.Second)
		assert.Equal(r, []string{"2 500 killed by the center before it started", "1 500 killed by the center", "3 200 slept"}, r.center.outcomes())
	})
}

func TestRepeatedRunRunsOnce(t *testing.T) {
	withRig(t, func(r *rig) {
		r.run(1, "sleep", "1000")
		r.run(2, "echo", "")
		r.run(2, "echo", "") // waiting
		time.Sleep(time.Second)
		synctest.Wait()
		r.run(2, "echo", "") // acknowledged
		require.NoError(r, r.stop())
		r.start()
		r.run(2, "echo", "") // before the restart
		assert.EqualValues(r, 1, r.echoes.Load())
		assert.Len(r, r.center.outcomes(), 2)

		reused := request(2, "echo", "")
		reused.Time = time.Now().UnixMilli()
		require.NoError(r, r.send(reused))
		assert.EqualValues(r, 2, r.echoes.Load(), "a center with a new database counts from 1 again")
	})
}

func TestResultsAreRetriedUntilAcknowledged(t *testing.T) {
	withRig(t, func(r *rig) {
		r.center.down.Store(true)
		r.run(1, "quiet", "")
		time.Sleep(time.Hour)
		assert.Empty(r, r.center.outcomes())
		r.center.down.Store(false)
		time.Sleep(2 * time.Second)
		assert.Equal(r, []string{"1 200 "}, r.center.outcomes())
	})
}

func TestRestartAfterACrash(t *testing.T) {
	withRig(t, func(r *rig) {
		r.run(1, "quiet", "")
		r.center.down.Store(true)
		r.run(2, "echo", "x")
		r.run(3, "sleep", "1000")
		// A copy taken now is what a killed process leaves, here with a torn last line.
		journal, err := os.ReadFile(filepath.Join(r.config.Dir, "journal.jsonl"))
		require.NoError(r, err)
		require.NoError(r, r.stop())
		r.config.Dir = r.TempDir()
		require.NoError(r, os.WriteFile(filepath.Join(r.config.Dir, "journal.jsonl"), append(journal, "\n{\"fini"...), 0o600))

		r.center.down.Store(false)
		r.start()
		assert.Equal(r, []string{"1 200 ", "2 200 param=x shard=0/1", "3 500 the worker stopped abruptly before this run finished"}, r.center.outcomes())
	})
}

func TestDisownedRunNeverStarts(t *testing.T) {
	withRig(t, func(r *rig) {
		r.run(1, "sleep", "1000")
		missing, err := r.client.Missing(r.Context(), []wire.AttemptKey{{AttemptID: 1}, {AttemptID: 2}})
		require.NoError(r, err)
		assert.Equal(r, []wire.AttemptKey{{AttemptID: 2}}, missing)
		r.run(2, "echo", "")
		time.Sleep(time.Minute)
		assert.Zero(r, r.echoes.Load())
	})
}

func TestBatchIsTakenRunByRun(t *testing.T) {
	withRig(t, func(r *rig) {
		batch := []wire.RunRequest{request(1, "sleep", "3000"), request(2, "nope", ""), request(3, "sleep", "2000"), request(4, "sleep", "10")}
		batch[2].Concurrent, batch[2].Block = true, wire.BlockCover
		errs := r.client.Runs(r.Context(), batch)
		assert.ErrorContains(r, errs[1], "no handler")
		assert.NoError(r, errors.Join(errs[0], errs[2], errs[3]))
		time.Sleep(4 * time.Second)
		assert.Equal(r, []string{"3 200 slept", "1 200 slept", "4 200 slept"}, r.center.outcomes())
	})
}

func TestHandleReplacesForLaterRuns(t *testing.T) {
	withRig(t, func(r *rig) {
		r.run(1, "sleep", "1000")
		r.worker.Handle(" sleep", func(context.Context, xxl.Run) error { return errors.New("new") })
		r.run(2, "sleep", "1000")
		time.Sleep(time.Second)
		assert.Equal(r, []string{"1 200 slept", "2 500 new"}, r.center.outcomes())
	})
}

func TestRefusals(t *testing.T) {
	withRig(t, func(r *rig) {
		const run = `{"logId":1,"executorHandler":"echo","glueType":"BEAN"}`
		for _, c := range []struct{ path, token, body, want string }{
			{"/run", "", run, "token is wrong"},
			{"/run", xxltest.Token + "x", run, "token is wrong"},
			{"/run", xxltest.Token, strings.Replace(run, "BEAN", "GLUE_SHELL", 1), "never source code"},
			{"/run", xxltest.Token, strings.Replace(run, "echo", "nope", 1), `no handler named "nope"`},
			{"/run", xxltest.Token, `{"jobId":`, "not valid"},
			{"/run", xxltest.Token, strings.Repeat(" ", 5<<20) + run, "over the limit"},
			{"/other", xxltest.Token, run, "no such call"},
		} {
			reply := xxltest.Post(r.T, r.worker, c.path, c.token, c.body)
			assert.Equal(r, 500, reply.Code)
			assert.Contains(r, reply.Msg, c.want)
		}
		r.client.App = "other"
		assert.ErrorContains(r, r.send(request(1, "echo", "")), "another app")
		assert.Empty(r, r.center.outcomes())
	})
}

func TestLongMessageIsCutBetweenCharacters(t *testing.T) {
	withRig(t, func(r *rig) {
		r.run(1, "echo", "x"+strings.Repeat("好", 20_000))
		message := r.center.received()[0].Message
		assert.Len(r, message, 14_998)
		assert.True(r, utf8.ValidString(message))
	})
}

func TestMountedUnderAPrefix(t *testing.T) {
	withRig(t, func(r *rig) {
		r.config.Address = "Shop:1/internal/jobs"
		sharing, err := xxl.NewWorker(r.config)
		require.NoError(r, err)
		require.ErrorContains(r, sharing.Run(r.Context()), "another worker is using")

		r.config.Dir = r.TempDir()
		worker, err := xxl.NewWorker(r.config)
		require.NoError(r, err)
		worker.Handle("quiet", func(context.Context, xxl.Run) error { return nil })
		mux := http.NewServeMux()
		mux.Handle("/internal/jobs/", worker)
		r.network.Serve("shop:1", mux)
		ctx, cancel := context.WithCancel(r.Context())
		done := make(chan error)
		go func() { done <- worker.Run(ctx) }()

		r.client.Address = "http://shop:1/internal/jobs/"
		assert.Contains(r, r.center.registrations()[1], r.client.Address)
		r.run(1, "quiet", "")
		assert.Equal(r, []string{"1 200 "}, r.center.outcomes())
		cancel()
		assert.NoError(r, <-done)
		assert.ErrorContains(r, worker.Run(ctx), "already been started")
	})
}

func TestBadConfig(t *testing.T) {
	centers := []string{"center:1"}
	for want, config := range map[string]xxl.Config{
		"Config.App":        {App: " ", Token: "t", Centers: centers},
		"token is empty":    {App: "a", Token: " \n", Centers: centers},
		"published default": {App: "a", Token: "default_token", Centers: centers},
		"Config.Centers:":   {App: "a", Token: "t"},
		"Config.Centers[1]": {App: "a", Token: "t", Centers: []string{"center:1", "ftp://center"}},
		"Config.Address":    {App: "a", Token: "t", Centers: centers, Address: "http://"},
		"negative":          {App: "a", Token: "t", Centers: centers, DrainTimeout: -1},
	} {
		_, err := xxl.NewWorker(config)
		assert.ErrorContains(t, err, want)
	}
}

func TestCompilesNoDatabaseCode(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.Contains(t, string(out), "net/http\n")
	assert.NotRegexp(t, `sql|pgx|punctual/jobs\n`, string(out))
}
