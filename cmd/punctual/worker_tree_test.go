//go:build linux

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

// runaways starts a process in each of the ways that leave the command's process
// group. Each writes its number to a file that is named after the way.
const runaways = `
app: ops
handlers:
  runaways:
    command: |
      echo $PPID > supervisor.pid
      timeout 1h sh -c 'echo $$ > group.pid; exec sleep 300' &
      setsid sh -c 'echo $$ > session.pid; exec sleep 300' &
      (setsid sh -c 'echo $$ > daemon.pid; exec sleep 300' >/dev/null 2>&1 &)
      wait
`

func (m *machine) pidIn(file string) int {
	pid, err := strconv.Atoi(strings.TrimSpace(m.read(file)))
	require.NoError(m.t, err)
	return pid
}

func isRunning(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return err == nil && !strings.Contains(string(status), "(zombie)")
}

func TestAllThatACommandStartedEndsBeforeItsAttempt(t *testing.T) {
	for _, cause := range []string{"timeout", "cancel", "stop", "killed worker", "killed supervisor"} {
		t.Run(cause, func(t *testing.T) {
			m := newMachine(t)
			m.write("worker.yaml", runaways)
			m.serve()
			worker := m.start("worker", "--config", "worker.yaml", "--drain", "1ms")
			job := jobs.Job{Handler: "runaways", AtMostOnce: true}
			if cause == "timeout" {
				job.Timeout = jobs.Duration(4 * time.Second)
			}
			run := m.begin(job)
			pids := map[string]int{"group": m.pidIn("group.pid"), "session": m.pidIn("session.pid"), "daemon": m.pidIn("daemon.pid")}

			switch cause {
			case "cancel":
				m.ask("POST", fmt.Sprintf("/runs/%d/cancel", run.ID), "")
			case "stop":
				require.NoError(t, worker.stop(syscall.SIGTERM))
			case "killed worker":
				require.Error(t, worker.stop(syscall.SIGKILL))
				m.start("worker", "--config", "worker.yaml")
			case "killed supervisor":
				// With its supervisor gone, nothing ties a daemon to the command.
				require.NoError(t, syscall.Kill(pids["daemon"], syscall.SIGKILL))
				require.NoError(t, syscall.Kill(m.pidIn("supervisor.pid"), syscall.SIGKILL))
			}
			assert.NotEqual(t, jobs.Succeeded, m.ended(run).State)
			for way, pid := range pids {
				assert.False(t, isRunning(pid), way)
			}
			m.gone("supervisor.pid")
		})
	}
}

func TestADaemonThatKeepsItsOutputOutlivesTheWorker(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			m := newMachine(t)
			m.write("worker.yaml", `
app: ops
handlers:
  start:
    command: |
      echo $PPID > supervisor.pid
      (until [ -e go ] || [ ! -e worker.yaml ]; do sleep 0.05; done; seq 100000 >&2 && echo alive > alive) &
`)
			center := m.serve("--worker", "worker.yaml")
			assert.Equal(t, jobs.Succeeded, m.ended(m.begin(jobs.Job{Handler: "start"})).State)
			_ = center.stop(signal)
			m.write("go", "")
			assert.Equal(t, "alive\n", m.read("alive"))
			m.gone("supervisor.pid")
		})
	}
}

func TestAnotherUserCanOpenItsStreamsByName(t *testing.T) {
	m := newMachine(t)
	needRoot(t)
	m.write("worker.yaml", `{app: ops, handlers: {say: {command: 'cat /dev/stdin > /dev/stderr', stdin: "heard\n", user: nobody, dir: /}}}`)
	m.serve("--worker", "worker.yaml")
	run := m.ended(m.begin(jobs.Job{Handler: "say"}))
	assert.Equal(t, "succeeded: heard", fmt.Sprintf("%s: %s", run.State, run.Message))
}

func TestAWorkerThatIsProcessOneLeavesNoZombies(t *testing.T) {
	m := newMachine(t)
	needRoot(t)
	m.write("worker.yaml", `
app: ops
handlers:
  orphans:
    command: |
      (true &)
      (until [ -e go ]; do sleep 0.05; done >/dev/null 2>&1 &)
`)
	serve := m.command("serve", "--listen", "127.0.0.1:0", "--worker", "worker.yaml")
	serve.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID}
	m.useCenter(m.startCommand(serve))
	assert.Equal(t, jobs.Succeeded, m.ended(m.begin(jobs.Job{Handler: "orphans"})).State)
	m.write("go", "")

	require.EventuallyWithT(t, func(t *assert.CollectT) {
		all, err := procfs.AllProcs()
		require.NoError(t, err)
		for _, process := range all {
			if stat, err := process.Stat(); err == nil {
				assert.NotEqual(t, serve.Process.Pid, stat.PPID, "%s is left, in state %s", stat.Comm, stat.State)
			}
		}
	}, patience, glance)
}

// needRoot is for tests that change users or make namespaces.
func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("this test needs root")
	}
}
