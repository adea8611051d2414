//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

const (
	asCommand  = "TEST_AS_PUNCTUAL"
	testAdmin  = "the-admin-secret"
	testWorker = "the-worker-secret"
	patience   = time.Minute
	glance     = 20 * time.Millisecond
)

// TestMain lets the test binary stand in for the command, as a process of its own.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// A machine is a folder and an environment in which to run the command.
type machine struct {
	t   *testing.T
	dir string
	env []string
	api servedCenter // of the latest serve
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	dir := t.TempDir()
	return &machine{t: t, dir: dir, env: []string{
		asCommand + "=1", "PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GORACE=atexit_sleep_ms=0",
		"PUNCTUAL_ADMIN_TOKEN=" + testAdmin, "PUNCTUAL_WORKER_TOKEN=" + testWorker,
	}}
}

func (m *machine) write(name, text string) {
	require.NoError(m.t, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o600))
}

// read waits for a file to hold a whole line.
func (m *machine) read(name string) (text string) {
	require.Eventually(m.t, func() bool {
		data, _ := os.ReadFile(filepath.Join(m.dir, name))
		text = string(data)
		return strings.HasSuffix(text, "\n")
	}, patience, glance, name)
	return text
}

func (m *machine) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(m.t, err)
	cmd := exec.Command(self, args...)
	cmd.Dir = m.dir
	cmd.Env = m.env
	return cmd
}

// does runs a command that must succeed, and returns all that it printed.
func (m *machine) does(args ...string) string {
	m.t.Helper()
	printed, err := m.command(args...).CombinedOutput()
	require.NoError(m.t, err, "%s", printed)
	return string(printed)
}

func (m *machine) refuses(args ...string) string {
	m.t.Helper()
	printed, err := m.command(args...).CombinedOutput()
	require.Error(m.t, err, "%s", printed)
	return string(printed)
}

// process is a command that keeps running.
type process struct {
	cmd      *exec.Cmd
	out, log serveOutput
	wait     func() error
}

func (m *machine) start(args ...string) *process { return m.startCommand(m.command(args...)) }

func (m *machine) startCommand(cmd *exec.Cmd) *process {
	p := &process{cmd: cmd}
	p.cmd.Stdout = &p.out
	p.cmd.Stderr = &p.log
	require.NoError(m.t, p.cmd.Start())
	p.wait = sync.OnceValue(p.cmd.Wait)
	m.t.Cleanup(func() {
		_ = p.stop(syscall.SIGKILL)
		if m.t.Failed() {
			m.t.Logf("%s:\n%s", cmd.Args, p.log.String())
		}
	})
	return p
}

func (p *process) stop(signal os.Signal) error {
	_ = p.cmd.Process.Signal(signal) // it may have ended
	return p.wait()
}

func (p *process) logs(t *testing.T, text string) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(p.log.String(), text) }, patience, glance, text)
}

func (m *machine) serve(args ...string) *process {
	return m.useCenter(m.start(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...))
}

// useCenter waits for a center, and points the machine's later commands at it.
func (m *machine) useCenter(p *process) *process {
	require.Eventually(m.t, func() bool { return p.out.after("Listening on ") != "" }, patience, glance)
	m.api.url = p.out.after("Listening on ")
	m.api.client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	m.env = append(m.env, "PUNCTUAL_SERVER="+m.api.url)
	return p
}

// ask calls the API, which must agree.
func (m *machine) ask(method, path, body string) string {
	m.t.Helper()
	status, reply := m.api.call(m.t, method, "/api/v1"+path, testAdmin, body)
	require.Less(m.t, status, 300, reply)
	return reply
}

// begin puts a job of the app ops, named as its handler, and queues a run.
func (m *machine) begin(job jobs.Job) (run jobs.Run) {
	m.t.Helper()
	job.App = "ops"
	body, err := json.Marshal(job)
	require.NoError(m.t, err)
	m.ask("PUT", "/jobs/"+job.Handler, string(body))
	require.NoError(m.t, json.Unmarshal([]byte(m.ask("POST", "/jobs/"+job.Handler+"/run", "")), &run))
	return run
}

func (m *machine) ended(run jobs.Run) jobs.Run {
	m.t.Helper()
	require.EventuallyWithT(m.t, func(t *assert.CollectT) {
		_, reply := m.api.call(t, "GET", fmt.Sprint("/api/v1/runs/", run.ID), testAdmin, "")
		run = jobs.Run{ID: run.ID}
		require.NoError(t, json.Unmarshal([]byte(reply), &run))
		require.False(t, run.State.Open(), reply)
	}, patience, glance)
	return run
}

func (m *machine) logOf(run jobs.Run) string {
	_, reply := m.api.call(m.t, "GET", fmt.Sprintf("/api/v1/runs/%d/log", run.ID), testAdmin, "")
	return reply
}

// gone waits for the end of the process whose number is in a file.
func (m *machine) gone(pidFile string) {
	m.t.Helper()
	var pid int
	_, err := fmt.Sscan(m.read(pidFile), &pid)
	require.NoError(m.t, err)
	require.Eventually(m.t, func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(status), "(zombie)")
	}, patience, glance, "%s lives on", pidFile)
}
