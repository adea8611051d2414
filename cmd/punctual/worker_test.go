//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

func TestWorkerRunsCommands(t *testing.T) {
	m := newMachine(t)
	m.write("worker.yaml", `
app: ops
env: {REGION: eu}
handlers:
  greet: {command: 'echo "to $REGION"; echo careful >&2; printf "%s" "$PUNCTUAL_PARAMS"'}
  list:  {command: [printf, "%s|", "$PUNCTUAL_PARAMS", "*", 007]}
  fail:  {command: "echo disk full; exit 3"}
  env:   {command: [env]}
  stdin: {command: "tr a-z A-Z", stdin: "quiet\n"}
  lost:  {command: [no-such-program]}
  bytes: {command: "printf 'caf\\351\\0'; head -c 200000 /dev/zero | tr '\\0' x; echo; echo end"}
  stays: {command: "sleep 30 & echo $! > stays.pid; echo started"}
`)
	m.env = append(m.env, "PUNCTUAL_LOG_FORMAT=json")
	center := m.serve()
	worker := m.start("worker", "--config", "worker.yaml")

	const params = `"; touch ran; $(touch ran) ` + "`touch ran`"
	runs := map[string]jobs.Run{}
	for _, handler := range []string{"greet", "list", "fail", "env", "stdin", "lost", "bytes", "stays"} {
		runs[handler] = m.begin(jobs.Job{Handler: handler, Params: params})
	}
	for handler, want := range map[string]string{
		"greet": "succeeded: " + params,
		"list":  "succeeded: $PUNCTUAL_PARAMS|*|007|",
		"fail":  "failed: exit status 3: disk full",
		"env":   "succeeded: PUNCTUAL_PARAMS=" + params,
		"stdin": "succeeded: QUIET",
		"lost":  `failed: exec: "no-such-program": executable file not found in $PATH`,
		"bytes": "succeeded: end",
		"stays": "succeeded: started",
	} {
		run := m.ended(runs[handler])
		assert.Equal(t, want, fmt.Sprintf("%s: %s", run.State, run.Message))
	}
	assert.NoFileExists(t, filepath.Join(m.dir, "ran"), "parameters are data")
	assert.Regexp(t, `to eu.*careful`, m.logOf(runs["greet"]))
	assert.Contains(t, m.logOf(runs["env"]), "PUNCTUAL_JOB=env")
	assert.NotContains(t, m.logOf(runs["env"]), "-secret")
	assert.Equal(t, 200_000, strings.Count(m.logOf(runs["bytes"]), "x")-strings.Count(m.logOf(runs["bytes"]), `xt"`))

	var background int
	_, _ = fmt.Sscan(m.read("stays.pid"), &background)
	require.Positive(t, background)
	assert.NoError(t, syscall.Kill(background, syscall.SIGKILL), "what a successful command leaves behind goes on")

	for _, p := range []*process{worker, center} {
		require.NoError(t, p.stop(syscall.SIGTERM))
		require.NotEmpty(t, p.log.String())
		for line := range strings.Lines(p.log.String()) {
			assert.True(t, json.Valid([]byte(line)), line)
		}
	}
}

func TestWorkerMakesHTTPCalls(t *testing.T) {
	m := newMachine(t)
	var limited atomic.Bool
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/busy":
			http.Error(w, "try later", http.StatusServiceUnavailable)
		case "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/limited":
			if !limited.Swap(true) {
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		case "/hang":
			<-r.Context().Done()
		default:
			fmt.Fprintln(w, r.Method, r.URL, r.Header.Get("Content-Type"), r.Header.Get("X-Key"), r.Header.Get("Punctual-Job"), string(body))
		}
	}))
	t.Cleanup(shop.Close)
	m.write("worker.yaml", strings.ReplaceAll(`
app: ops
handlers:
  warm:  {http: {url: "SHOP/warm?all", method: put, headers: {X-Key: k}}}
  busy:  {http: {url: "SHOP/busy?key=hidden"}}
  moved: {http: {url: "SHOP/moved"}}
  later: {http: {url: "SHOP/limited"}}
  hang:  {http: {url: "SHOP/hang"}}
`, "SHOP", shop.URL))
	m.serve("--worker", "worker.yaml")
	hang := m.begin(jobs.Job{Handler: "hang", Timeout: jobs.Duration(time.Second)})
	later := m.begin(jobs.Job{Handler: "later"})

	warm := m.ended(m.begin(jobs.Job{Handler: "warm", Params: "[1]"}))
	assert.Equal(t, "200 OK", warm.Message)
	assert.Contains(t, m.logOf(warm), "PUT /warm?all application/json k warm [1]")
	busy := m.ended(m.begin(jobs.Job{Handler: "busy"}))
	assert.Equal(t, jobs.Failed, busy.State)
	assert.Contains(t, busy.Message, "503 Service Unavailable: try later")
	assert.NotContains(t, busy.Message+m.logOf(busy), "hidden")
	assert.Contains(t, m.ended(m.begin(jobs.Job{Handler: "moved"})).Message, "redirects are not followed")
	assert.Equal(t, jobs.Succeeded, m.ended(later).State, "a pause uses up no attempt")
	assert.Contains(t, m.ended(hang).Message, "timed out")
}

const slowCommands = `
app: ops
handlers:
  polite:
    command: |
      trap 'echo asked > asked; exit' TERM
      sleep 300 & echo $! > polite.pid
      echo under way
      wait
  stubborn:
    command: |
      trap '' TERM
      sleep 300 & echo $! > stubborn.pid
      wait
  brief: {command: "echo $$ > brief.pid; until [ -e go ]; do sleep 0.05; done; echo whole"}
`

func TestTimeoutAndCancelEndTheWholeGroup(t *testing.T) {
	m := newMachine(t)
	m.write("worker.yaml", slowCommands)
	m.serve("--worker", "worker.yaml")
	stubborn := m.begin(jobs.Job{Handler: "stubborn", Timeout: jobs.Duration(2 * time.Second)})
	polite := m.begin(jobs.Job{Handler: "polite"})
	require.Eventually(t, func() bool { return strings.Contains(m.logOf(polite), "under way") }, patience, glance, "output streams")

	m.ask("POST", fmt.Sprintf("/runs/%d/cancel", polite.ID), "")
	assert.Equal(t, jobs.Canceled, m.ended(polite).State)
	assert.Equal(t, "asked\n", m.read("asked"))
	m.gone("polite.pid")
	assert.Contains(t, m.ended(stubborn).Message, "timed out")
	m.gone("stubborn.pid")
}

func TestAStopWaitsForCommandsAndThenEndsThem(t *testing.T) {
	m := newMachine(t)
	m.write("worker.yaml", slowCommands)
	center := m.serve("--worker", "worker.yaml", "--drain", "3 seconds")
	brief := m.begin(jobs.Job{Handler: "brief"})
	polite := m.begin(jobs.Job{Handler: "polite", AtMostOnce: true})
	m.read("brief.pid")
	m.read("polite.pid")

	require.NoError(t, center.cmd.Process.Signal(syscall.SIGTERM))
	require.Eventually(t, func() bool {
		status, _ := m.api.call(t, "GET", "/healthz", "", "")
		return status == http.StatusServiceUnavailable
	}, patience, glance)
	m.write("go", "")
	require.NoError(t, center.wait())
	assert.Equal(t, "asked\n", m.read("asked"))
	m.gone("polite.pid")

	m.serve("--worker", "worker.yaml")
	assert.Equal(t, "whole", m.ended(brief).Message)
	assert.Equal(t, jobs.Failed, m.ended(polite).State)
	assert.Eventually(t, func() bool { return strings.Contains(m.logOf(brief), "whole") }, patience, glance, "logs outlast a restart")
}

func TestCommandsDieWithAKilledWorker(t *testing.T) {
	m := newMachine(t)
	m.write("worker.yaml", slowCommands)
	m.serve()
	worker := m.start("worker", "--config", "worker.yaml")
	run := m.begin(jobs.Job{Handler: "stubborn", AtMostOnce: true})
	m.read("stubborn.pid")
	assert.Contains(t, m.refuses("worker", "--config", "worker.yaml"), "give each its own --worker-dir")
	require.Error(t, worker.stop(syscall.SIGKILL))
	m.gone("stubborn.pid")

	m.start("worker", "--config", "worker.yaml")
	assert.Equal(t, jobs.Failed, m.ended(run).State)
}

func TestTheWorkerFileReloads(t *testing.T) {
	m := newMachine(t)
	m.write("worker.yaml", "{app: ops, handlers: {kept: {command: echo one}, old: {command: echo old}}}")
	center := m.serve("--worker", "worker.yaml")
	assert.Equal(t, "one", m.ended(m.begin(jobs.Job{Handler: "kept"})).Message)

	m.write("worker.yaml", "{app: ops, handlers: {kept: {comand: echo two}}}")
	center.logs(t, "handlers.kept.comand")
	assert.Equal(t, "one", m.ended(m.begin(jobs.Job{Handler: "kept"})).Message)

	m.write("worker.yaml", "{app: ops, handlers: {kept: {command: echo two}, new: {command: echo new}}}")
	center.logs(t, "reloaded the worker file")
	assert.Equal(t, "two", m.ended(m.begin(jobs.Job{Handler: "kept"})).Message)
	assert.Equal(t, jobs.Failed, m.ended(m.begin(jobs.Job{Handler: "old"})).State)

	m.ask("POST", "/apps/ops/token", "")
	assert.Equal(t, "new", m.ended(m.begin(jobs.Job{Handler: "new"})).Message, "the center's own worker follows a new token")
}

func TestWorkersOfACenterThatServesHTTPS(t *testing.T) {
	m := newMachine(t)
	lender, cert, key := writeCertificate(t, m.dir)
	m.env = append(m.env, "PUNCTUAL_TLS_CERT="+cert, "PUNCTUAL_TLS_KEY="+key, "PUNCTUAL_WORKER_CA="+cert, "PUNCTUAL_SERVER_CA="+cert)
	m.write("own.yaml", "{app: ops, handlers: {inside: {command: 'true'}}}")
	m.write("other.yaml", "{app: ops, handlers: {outside: {command: 'true'}}}")
	m.serve("--worker", "own.yaml")
	m.api.client = lender.Client()
	assert.Equal(t, jobs.Succeeded, m.ended(m.begin(jobs.Job{Handler: "inside"})).State)

	m.start("worker", "--config", "other.yaml", "--listen", "127.0.0.1:0").logs(t, "registered with the center")
	run := m.ended(m.begin(jobs.Job{Handler: "outside"}))
	assert.Equal(t, jobs.Succeeded, run.State, run.Message)
	assert.Contains(t, run.Worker, "https://")
}

func TestWorkerRunsACommandAsAnotherUser(t *testing.T) {
	m := newMachine(t)
	nobody, err := user.Lookup("nobody")
	require.NoError(t, err)
	m.env = append(m.env, "DEPLOY_KEY=the worker's")
	m.write("worker.yaml", `{app: ops, handlers: {who: {command: 'echo $(id -u) $LOGNAME $DEPLOY_KEY', user: nobody, dir: /}}}`)
	m.serve("--worker", "worker.yaml")
	want := nobody.Uid + " nobody"
	if os.Geteuid() != 0 {
		want = "only a worker that runs as root can run a command as nobody"
	}
	assert.Equal(t, want, m.ended(m.begin(jobs.Job{Handler: "who"})).Message)
}

func TestWhatIsClosedToACommandsUserIsNamed(t *testing.T) {
	m := newMachine(t)
	closed := t.TempDir()
	require.NoError(t, os.Chmod(closed, 0o700))
	program := filepath.Join(closed, "report")
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\n"), 0o755))
	m.write("worker.yaml", fmt.Sprintf(`
app: ops
user: nobody
handlers:
  folder:  {command: "true", dir: %q}
  program: {command: [%q], dir: /}
`, closed, program))
	checked := m.refuses("worker", "--check", "--config", "worker.yaml")
	m.serve("--worker", "worker.yaml")
	for handler, want := range map[string]string{
		"folder":  "the user nobody may not enter the folder " + closed,
		"program": "the user nobody may not start " + program,
	} {
		if os.Geteuid() != 0 {
			want = "only a worker that runs as root can run a command as nobody"
		}
		assert.Contains(t, checked, "handler "+handler+": "+want)
		assert.Equal(t, want, m.ended(m.begin(jobs.Job{Handler: handler})).Message)
	}
}

func TestColorCodesStayOutOfMessagesAndPrintedLogs(t *testing.T) {
	m := newMachine(t)
	m.write("worker.yaml", `{app: ops, handlers: {red: {command: 'printf "\033[31mERROR\033[0m disk full\n\033[0m\n"; exit 1'}}}`)
	m.serve("--worker", "worker.yaml")
	run := m.ended(m.begin(jobs.Job{Handler: "red"}))
	assert.Equal(t, "exit status 1: ERROR disk full", run.Message)
	assert.Regexp(t, "^ERROR disk full\n", m.does("jobs", "log", fmt.Sprint(run.ID)))
}

func TestARetryIsFoundByTheNumberOfItsRun(t *testing.T) {
	m := newMachine(t)
	m.write("worker.yaml", "{app: ops, handlers: {bad: {command: exit 3}}}")
	m.serve()
	worker := m.start("worker", "--config", "worker.yaml", "--listen", "127.0.0.1:0")
	worker.logs(t, "registered with the center")
	run := m.begin(jobs.Job{Handler: "bad", Attempts: 2, Backoff: jobs.Duration(time.Hour)})
	number := fmt.Sprint(run.ID)
	awaitRuns(t, m, "retrying", 1)
	assert.Contains(t, m.does("jobs", "log", number), "The run went on, and is now retrying.")

	m.does("jobs", "rerun", number)
	m.ended(run)
	assert.NotContains(t, m.does("jobs", "log", number), "The run went on")
	require.NoError(t, worker.stop(syscall.SIGTERM))
	assert.Equal(t, 2, strings.Count(worker.log.String(), "run="+number), worker.log.String())
}

func TestWorkerSaysWhatIsWrongBeforeItStarts(t *testing.T) {
	m := newMachine(t)
	m.write("worker.yaml", "app: ops\nhandlers:\n  a: {command: ls -l}\n  b: {http: {url: 'http://u:hidden@127.0.0.1:1/hidden'}}\n")
	assert.Equal(t, "app ops\n  a: /bin/sh -c \"ls -l\"\n  b: GET or POST to 127.0.0.1:1\n", m.does("worker", "--check", "--config", "worker.yaml"))
	assert.Contains(t, m.refuses("worker", "--config", "worker.yaml", "--server", "ftp://127.0.0.1"), "--server")
	assert.Contains(t, m.refuses("worker", "--config", "absent.yaml"), "no such file")

	m.write("lacking.yaml", "{app: ops, handlers: {a: {command: [no-such-program]}, b: {command: ls, dir: absent}, c: {command: ls, dir: worker.yaml}}}")
	assert.Regexp(t, `(?s)handler a: .*not found.*handler b: dir.*handler c: dir: .*not a directory`, m.refuses("worker", "--check", "--config", "lacking.yaml"))
	m.write("bad.yaml", "app: ops\nhandlers:\n  a: ls\n")
	assert.Contains(t, m.refuses("serve", "--listen", "127.0.0.1:0", "--worker", "bad.yaml"), "handlers.a")
	assert.NoFileExists(t, filepath.Join(m.dir, defaultDatabase))

	m.env = append(m.env, "PUNCTUAL_WORKER_TOKEN=")
	assert.Contains(t, m.refuses("worker", "--config", "worker.yaml"), "set PUNCTUAL_WORKER_TOKEN")
}

func TestACentersOwnWorkerLogsAFailureOnce(t *testing.T) {
	m := newMachine(t)
	m.write("worker.yaml", "{app: ops, handlers: {bad: {command: exit 3}}}")
	center := m.serve("--worker", "worker.yaml")
	assert.Equal(t, jobs.Failed, m.ended(m.begin(jobs.Job{Handler: "bad"})).State)
	require.NoError(t, center.stop(syscall.SIGTERM))
	assert.Equal(t, 1, strings.Count(center.log.String(), "task failed"), center.log.String())
}

func TestAHandlerListsTheStatusesThatAreFine(t *testing.T) {
	m := newMachine(t)
	m.write("worker.yaml", `
app: ops
handlers:
  quiet:  {command: "echo all fine | grep -v 'all fine'", successStatuses: [0, 1]}
  broken: {command: "echo no disk; exit 2", successStatuses: [0, 1]}
  found:  {command: "echo ERROR | grep ERROR", successStatuses: [1]}
  killed: {command: "kill -KILL $$", successStatuses: [0, 9, 137, 255]}
`)
	m.serve("--worker", "worker.yaml")
	for handler, want := range map[string]string{
		"quiet":  "succeeded: ",
		"broken": "failed: exit status 2, which is not in successStatuses: no disk",
		"found":  "failed: exit status 0, which is not in successStatuses: ERROR",
		"killed": "failed: signal: killed",
	} {
		run := m.ended(m.begin(jobs.Job{Handler: handler}))
		assert.Equal(t, want, fmt.Sprintf("%s: %s", run.State, run.Message))
	}
}

func TestACenterServesEveryWorkerFile(t *testing.T) {
	m := newMachine(t)
	m.write("a.yaml", "{app: a, handlers: {say: {command: echo from a}}}")
	m.write("b.yaml", "{app: b, handlers: {say: {command: echo from b}}}")
	m.write("jobs.yaml", "[{name: a, app: a, handler: say}, {name: b, app: b, handler: say}]")
	m.serve("--worker", "a.yaml", "--worker", "b.yaml")
	m.does("jobs", "apply", "jobs.yaml")
	assert.Contains(t, m.does("jobs", "run", "--wait", "a"), "from a")
	assert.Contains(t, m.does("jobs", "run", "--wait", "b"), "from b")

	assert.Contains(t, m.refuses("worker", "--config", "a.yaml", "--config", "b.yaml"), "a worker has one --config")
}
