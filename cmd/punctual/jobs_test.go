package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
)

// servedForJobs is `punctual serve` in this process, with the environment
// pointing `punctual jobs` at it.
type servedForJobs struct {
	url, password string
	stop          func()
}

func serveForJobs(t *testing.T, args ...string) (s servedForJobs) {
	t.Setenv(settings.AdminToken, "the-admin-token-of-this-test")
	ctx, cancel := context.WithCancel(context.Background())
	printed, out := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer out.Close()
		status <- run(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...), out, io.Discard)
	}()
	s.stop = sync.OnceFunc(func() { cancel(); assert.Zero(t, <-status) })
	t.Cleanup(s.stop)

	for lines := bufio.NewScanner(printed); s.url == "" && lines.Scan(); {
		if _, password, ok := strings.Cut(lines.Text(), "with the password "); ok {
			s.password = password
		}
		_, s.url, _ = strings.Cut(lines.Text(), "Listening on ")
	}
	require.NotEmpty(t, s.url)
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	t.Setenv("PUNCTUAL_SERVER", s.url)
	return s
}

var noRedirects = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (s servedForJobs) letsIn(t *testing.T, password string) bool {
	response, err := noRedirects.PostForm(s.url+"/login", url.Values{"name": {"admin"}, "password": {password}})
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode == http.StatusSeeOther
}

func commandPrints(t *testing.T, args ...string) string {
	t.Helper()
	var out, errs strings.Builder
	require.Zero(t, run(t.Context(), args, &out, &errs), errs.String())
	return out.String()
}

func commandFails(t *testing.T, args ...string) string {
	t.Helper()
	var errs strings.Builder
	require.Equal(t, 1, run(t.Context(), args, io.Discard, &errs))
	return errs.String()
}

func jobFileOf(t *testing.T, text string) string { return fileOf(t, "jobs.yaml", text) }

const twoJobs = `jobs:
  - name: nightly
    handler: report
    params: "007"
    triggers:
      - at: "2100-01-01T00:00:00Z"
    children:
      - 对账/eu
    app: billing
  - name: 对账/eu
    handler: reconcile
    triggers:
      - cron: '*/5 * * * *'
        zone: Asia/Shanghai
    paused: true
`

func TestJobsApplyListExportAndDelete(t *testing.T) {
	serveForJobs(t, "--db", filepath.Join(t.TempDir(), "jobs.db"))
	file := jobFileOf(t, twoJobs)

	assert.Contains(t, commandPrints(t, "jobs", "apply", "--dry-run", file), "2 created, 0 updated, 0 unchanged (dry run")
	assert.Empty(t, commandPrints(t, "jobs", "list"))
	assert.Equal(t, "created nightly\ncreated 对账/eu\n2 created, 0 updated, 0 unchanged\n", commandPrints(t, "jobs", "apply", file))
	assert.Equal(t, ""+
		"NAME     APP      HANDLER    STATUS  NEXT                  SCHEDULE\n"+
		"nightly  billing  report     active  2100-01-01T00:00:00Z  at 2100-01-01T00:00:00Z\n"+
		"对账/eu  -        reconcile  paused  -                     */5 * * * * Asia/Shanghai\n",
		commandPrints(t, "jobs", "list"))

	assert.Equal(t, twoJobs, commandPrints(t, "jobs", "export"))
	exported := jobFileOf(t, commandPrints(t, "jobs", "export", "--json"))
	assert.Equal(t, "0 created, 0 updated, 2 unchanged\n", commandPrints(t, "jobs", "apply", "-f", exported))

	assert.Contains(t, commandFails(t, "jobs", "pause", "nightly", "mistyped"), `"mistyped"`)
	assert.Equal(t, "resumed 对账/eu\n", commandPrints(t, "jobs", "resume", "对账/eu"))
	assert.JSONEq(t, `{"jobs":[]}`, commandPrints(t, "jobs", "list", "--paused", "--json"))
	commandPrints(t, "jobs", "pause", "nightly")
	assert.Contains(t, commandPrints(t, "jobs", "list", "--paused", "--app", "billing"), "nightly")

	commandPrints(t, "jobs", "delete", "对账/eu", "nightly") // the child first
	assert.Empty(t, commandPrints(t, "jobs", "list"))
}

func TestJobsApplyIsAllOrNothing(t *testing.T) {
	serveForJobs(t, "--db", filepath.Join(t.TempDir(), "jobs.db"))
	bad := jobFileOf(t, "name: third\nhandler: h\ntriggers:\n  - cron: 0 25 * * *\n")
	complaint := commandFails(t, "jobs", "apply", jobFileOf(t, twoJobs), bad)
	assert.Contains(t, complaint, "nothing was changed")
	assert.Contains(t, complaint, bad+`:4: job "third": triggers[0].cron:`)
	assert.Empty(t, commandPrints(t, "jobs", "list"))
}

func TestJobsListsEveryPage(t *testing.T) {
	serveForJobs(t, "--db", filepath.Join(t.TempDir(), "jobs.db"))
	var many strings.Builder
	for i := range 1001 {
		fmt.Fprintf(&many, "- {name: job-%d, handler: h}\n", i)
	}
	commandPrints(t, "jobs", "apply", jobFileOf(t, many.String()))
	assert.Equal(t, 1001, strings.Count(commandPrints(t, "jobs", "list"), "job-"))
}

func TestJobsSaysWhyItCannotReachTheCenter(t *testing.T) {
	s := serveForJobs(t, "--db", filepath.Join(t.TempDir(), "jobs.db"))
	redirecting := httptest.NewServer(http.RedirectHandler(s.url+"/api/v1/jobs", http.StatusFound))
	defer redirecting.Close()
	assert.Contains(t, commandFails(t, "jobs", "list", "--server", redirecting.URL), "302 Found: is that the center's address?")

	t.Setenv(settings.AdminToken, "another")
	assert.Contains(t, commandFails(t, "jobs", "list", "--server", strings.TrimPrefix(s.url, "http://")+"/"), "the token is wrong")
	s.stop()
	assert.Contains(t, commandFails(t, "jobs", "list"), "no answer from the center")
	t.Setenv(settings.AdminToken, "")
	assert.Contains(t, commandFails(t, "jobs", "list"), "set PUNCTUAL_ADMIN_TOKEN")
}

func TestTheFirstPasswordIsShownOnceAndCanBeReset(t *testing.T) {
	db := filepath.Join(t.TempDir(), "jobs.db")
	assert.Contains(t, commandFails(t, "reset-password", "--db", db), "name the center's database with --db")
	assert.NoFileExists(t, db)

	first := serveForJobs(t, "--db", db)
	first.stop()
	second := serveForJobs(t, "--db", db)
	assert.Empty(t, second.password)
	assert.True(t, second.letsIn(t, first.password))

	reset := regexp.MustCompile(`password (\S+)`).FindStringSubmatch(commandPrints(t, "reset-password", "--db", db))[1]
	assert.False(t, second.letsIn(t, first.password))
	assert.True(t, second.letsIn(t, reset))
	assert.Contains(t, commandFails(t, "reset-password", "nobody", "--db", db), `user "nobody": not found`)
}

func TestTheDemoRunsJobsAndLeavesNothing(t *testing.T) {
	temporary := t.TempDir()
	for _, variable := range []string{"TMPDIR", "TMP"} {
		t.Setenv(variable, temporary)
	}
	t.Setenv("PUNCTUAL_DB", filepath.Join(temporary, "not the demo's.db"))
	demo := serveForJobs(t, "--demo")
	assert.True(t, demo.letsIn(t, demo.password))

	require.Eventually(t, func() bool { // once the workers have registered
		return run(t.Context(), []string{"jobs", "run", "--wait", "send-receipts"}, io.Discard, io.Discard) == 0
	}, 30*time.Second, 10*time.Millisecond)
	commandPrints(t, "jobs", "pause", "sync-exchange-rates")
	assert.Contains(t, commandFails(t, "jobs", "run", "--wait", "sync-exchange-rates"), "failed: fetch rates: 410 Gone")
	assert.Regexp(t, `succeeded: \d+ rows`, commandPrints(t, "jobs", "run", "--wait", "--params", "source=current", "sync-exchange-rates"))

	assert.Contains(t, commandPrints(t, "jobs", "export"), "calendar: bank-holidays")
	assert.Contains(t, commandPrints(t, "jobs", "requests", "send-reminder"), "trial-ends-101")
	awaitRun := func(job, state string) (id string) {
		require.Eventually(t, func() bool {
			id = regexp.MustCompile(`\d+`).FindString(commandPrints(t, "jobs", "runs", job, "--state", state))
			return id != ""
		}, 30*time.Second, 20*time.Millisecond, "%s %s", job, state)
		return id
	}
	awaitRun("reconcile", "skipped")
	commandPrints(t, "jobs", "rerun", "--wait", awaitRun("fetch-statement", "failed"))
	awaitRun("reconcile", "succeeded")

	commandPrints(t, "jobs", "run", "export-ledger")
	require.Eventually(t, func() bool {
		return strings.Contains(commandPrints(t, "jobs", "runs", "export-ledger", "--state", "running", "--json"), `"worker"`)
	}, 30*time.Second, 10*time.Millisecond)
	demo.stop() // cleanly, in the middle of that run
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestJobsWarnsOfAJobThatNothingCanRun(t *testing.T) {
	serveForJobs(t, "--db", filepath.Join(t.TempDir(), "jobs.db"))
	warnings := func(args ...string) string {
		var errs strings.Builder
		require.Zero(t, run(t.Context(), args, io.Discard, &errs), errs.String())
		return errs.String()
	}
	const (
		noApp    = "warning: a: With no app, a job needs a node, and no running node has the handler report, so it cannot run.\n"
		noWorker = "warning: b: The app biling has no live worker, so its jobs cannot run.\n"
	)
	file := jobFileOf(t, "[{name: a, handler: report}, {name: b, app: biling, handler: x}, {name: c, app: ' biling', handler: y}]")
	assert.Equal(t, noApp+noWorker, warnings("jobs", "apply", file))
	assert.Equal(t, noApp, warnings("jobs", "run", "a"))
}

func TestJobsApplyRefusesFilesThatTogetherAreTooLarge(t *testing.T) {
	serveForJobs(t, "--db", filepath.Join(t.TempDir(), "jobs.db"))
	args := []string{"jobs", "apply"}
	for file := range 2 {
		var text strings.Builder
		fmt.Fprintf(&text, "x-p: &p '%s'\njobs:\n", strings.Repeat(`"`, 60_000)) // twice as long in JSON
		for i := range 150 {
			fmt.Fprintf(&text, "- {name: job-%d-%d, handler: h, params: *p}\n", file, i)
		}
		args = append(args, jobFileOf(t, text.String()))
	}
	assert.Contains(t, commandFails(t, args...), "over 32 MiB, the most that a center takes at once")
}
