//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/cron"
)

const alice, bob = 61001, 61002 // users that exist only inside the test's mounts

// cronMounts puts the test's own files in the place of the machine's, for one
// program and its children. The real /etc is below a read-only overlay, and the real
// spool is hidden. The first argument is the folder that becomes /run/out.
const cronMounts = `set -e
mount -n -t tmpfs -o mode=755 none /run
mount -n -t tmpfs none /dev/shm
mkdir /run/out /run/alice /run/bob
mount -n --bind "$1" /run/out
mount -n --bind spool /var/spool
mount -n -t overlay -o ro,lowerdir=etc:/etc none /etc
mount -n --bind cron.d /etc/cron.d
shift
exec "$@"`

// recorder writes down all that a command can tell of how it was started, under the
// name that is its first argument. Only the worker sets USER and PUNCTUAL_ variables.
const recorder = `#!/bin/sh
{ id; pwd; printf '[%s]\n' "$@"; env | grep -v '^PUNCTUAL_\|^USER=\|^_=\|^SHLVL=' | sort; cat; } > "/run/out/$1"
`

// A cronMachine has crontabs that Debian's cron and an import can both read.
type cronMachine struct{ *machine }

func newCronMachine(t *testing.T) cronMachine {
	m := cronMachine{newMachine(t)}
	needRoot(t)
	for _, program := range []string{"/usr/sbin/cron", "faketime"} {
		_, err := exec.LookPath(program)
		if err != nil && os.Getenv("CI") != "true" {
			t.Skipf("%s is not installed (Debian: apt-get install cron faketime)", program)
		}
		require.NoError(t, err)
	}
	for _, dir := range []string{"etc", "etc/default", "cron.d", "spool", "spool/cron", "spool/cron/crontabs"} {
		m.mkdir(dir, 0o755)
	}
	m.mkdir("by-cron", 0o777)
	m.mkdir("by-worker", 0o777)
	m.put("etc/passwd", fmt.Sprintf("root:*:0:0::/:/bin/sh\nalice:*:%d:%[1]d::/run/alice:/usr/sbin/nologin\nbob:*:%d:%[2]d::/run/bob:/bin/sh\n", alice, bob), 0o644, 0)
	m.put("etc/group", fmt.Sprintf("root:x:0:\nalice:x:%d:\nbob:x:%d:alice\n", alice, bob), 0o644, 0)
	m.put("etc/environment", "# the machine's\nLANG=C\nexport REGION=\"eu west\"\nSHELL=/bin/false\nSHOP=main\n", 0o644, 0)
	m.put("etc/default/locale", "LANG=C.UTF-8\n", 0o644, 0)
	m.put("etc/record", recorder, 0o755, 0)
	return m
}

func (m cronMachine) mkdir(name string, mode fs.FileMode) {
	require.NoError(m.t, os.Mkdir(filepath.Join(m.dir, name), mode))
	require.NoError(m.t, os.Chmod(filepath.Join(m.dir, name), mode))
}

func (m cronMachine) put(name, text string, mode fs.FileMode, owner int) {
	m.write(name, text)
	require.NoError(m.t, os.Chown(filepath.Join(m.dir, name), owner, 0))
	require.NoError(m.t, os.Chmod(filepath.Join(m.dir, name), mode))
}

// inside makes cmd run in a mount namespace of its own, with [cronMounts].
func (m cronMachine) inside(out string, cmd *exec.Cmd) *exec.Cmd {
	wrapped := exec.Command("/bin/sh", append([]string{"-c", cronMounts, "sh", out}, cmd.Args...)...)
	wrapped.Dir = m.dir
	wrapped.Env = append([]string{"TZ=UTC", "SHELL=/usr/sbin/nologin"}, m.env...)
	wrapped.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS} // Go also makes its mounts private
	return wrapped
}

func (m cronMachine) records(dir string) map[string]string {
	records := map[string]string{}
	files, _ := os.ReadDir(filepath.Join(m.dir, dir))
	for _, file := range files {
		text, _ := os.ReadFile(filepath.Join(m.dir, dir, file.Name()))
		records[file.Name()] = string(text)
	}
	return records
}

// writeCrontabs writes lines that are due, or nearly so, at noon on Monday 4 January 2027.
func (m cronMachine) writeCrontabs() {
	m.put("etc/crontab", `SHELL=/bin/bash
PATH=/usr/sbin:/usr/bin:/bin
0 12 * * * root /etc/record system
1 12 * * * root echo > /run/out/.a-minute-later
`, 0o644, 0)
	m.put("cron.d/commands", `# caf`+"\xe9"+`
=====
0 12 * * * alice flock /run/out -c '/etc/record flock'
0 12 * * * alice /etc/record backslashes 'a\\.b' 'c\.d' 'e\\\%f' \\; # no comment to cron
0 12 * * * bob /etc/record input%one\\two\%%%three
SHOP = ' a b '
EMPTY=""
RAW=$HOME # kept
LOGNAME=other
HOME=/run
CRON_TZ=Asia/Tokyo
0 12 * * * bob /etc/record variables
0 12 * * * bob /etc/record crlf x`+"\r\n", 0o644, 0)
	m.put("spool/cron/crontabs/alice", "0 12 * * * /etc/record alice\n", 0o600, alice)
	m.put("spool/cron/crontabs/bob", "0 12 * * * /etc/record bob\n", 0o644, bob)
	m.put("spool/cron/crontabs/left", "0 12 * * * /etc/record left\n", 0o600, 0)

	good := func(name string) string { return "0 12 * * * root /etc/record " + name + "\n" }
	for name, ending := range map[string]string{
		"purge.disabled": "", "old~": "", "A_b-1": "",
		"unended": "@daily root true", "unended-comment": "# x", "unended-variable": "A=b",
		"empty": "A=\n", "unquoted": "A=\"b\n", "export": "export A=b\n", "blank-crlf": "\r\n",
		"no-user": "@daily nobody-here true\n", "no-command": "@daily root\n",
		"longest":  "@daily root " + strings.Repeat("x", 998) + "\n",
		"too-long": "@daily root " + strings.Repeat("x", 999) + "\n",
	} {
		m.put("cron.d/"+name, good(name)+ending, 0o644, 0)
	}
	m.put("cron.d/writable", good("writable"), 0o664, 0)
	m.put("cron.d/executable", good("executable"), 0o755, 0)
	m.put("cron.d/not-roots", good("not-roots"), 0o644, bob)
	m.put("cron.d/two-names", good("two-names"), 0o644, 0)
	require.NoError(m.t, os.Link(filepath.Join(m.dir, "cron.d/two-names"), filepath.Join(m.dir, "second-name")))
	m.put("etc/linked", good("linked"), 0o644, 0)
	require.NoError(m.t, os.Symlink("/etc/linked", filepath.Join(m.dir, "cron.d/linked")))

	// The first line of each of these files shows whether cron takes the file at all.
	for i, schedule := range []string{
		"*/90 012 * * MON", "0 12 5 * mon", "0 12 */2 * mon", "0 12 5 jan,feb sun-sat", "0 12 * * 1#2", "0;1 12 * * *",
		"0 12 * * fri-mon", "50-10,0 12 * * *", "0/10 12 * * *", "0 12 4W * *", "0 12 ? * *", "0 12 * * monday", "@DAILY",
	} {
		name := fmt.Sprint("schedule-", i)
		m.put("cron.d/"+name, good(name)+schedule+" root /etc/record "+name+"-due\n", 0o644, 0)
	}
}

func TestAnImportedMachineRunsWhatDebiansCronRuns(t *testing.T) {
	m := newCronMachine(t)
	m.writeCrontabs()
	noon := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

	daemon := m.inside("by-cron", exec.Command("faketime", "-f", "@2027-01-04 11:58:00 x30", "/usr/sbin/cron", "-f"))
	daemon.SysProcAttr.Cloneflags = syscall.CLONE_NEWPID | syscall.CLONE_NEWNET // so that all of it ends, and it sends nothing
	m.startCommand(daemon)

	notes, err := m.inside("by-worker", m.command("import", "crontab", "/etc/crontab", "/etc/cron.d", "/var/spool/cron", "/etc/cron.d/linked", "--out", "cron", "--app", "ops")).CombinedOutput()
	require.NoError(t, err, "%s", notes)
	for _, ignored := range []string{"purge.disabled", "unended", "export", "crontabs/bob"} {
		assert.Contains(t, string(notes), ignored+": left out, since Debian's cron runs nothing of this file")
	}
	m.useCenter(m.startCommand(m.inside("by-worker", m.command("serve", "--listen", "127.0.0.1:0", "--worker", "cron/worker.yaml"))))
	m.does("jobs", "apply", "cron/jobs.yaml")
	m.does("jobs", "pause", "--all") // the test starts those that are due at its noon
	var imported jobs.JobPage
	require.NoError(t, json.Unmarshal([]byte(m.does("jobs", "list", "--json")), &imported))
	var runs []jobs.Run
	for _, job := range imported.Jobs {
		for _, trigger := range job.Triggers {
			expression, err := cron.Parse("CRON_TZ=" + trigger.Zone + " " + trigger.Cron)
			require.NoError(t, err)
			if expression.Next(noon.Add(-time.Second)).Equal(noon) {
				var run jobs.Run
				require.NoError(t, json.Unmarshal([]byte(m.ask("POST", "/jobs/"+job.Name+"/run", "")), &run))
				runs = append(runs, run)
			}
		}
	}
	for _, run := range runs {
		run = m.ended(run)
		assert.Equal(t, jobs.Succeeded, run.State, run.Message)
	}
	byWorker := m.records("by-worker")
	assert.Len(t, byWorker, len(runs), "no line is imported twice")
	assert.Contains(t, byWorker["flock"], "LANG=C.UTF-8\nLOGNAME=alice\n")

	m.read("by-cron/.a-minute-later")
	require.NoError(t, os.Remove(filepath.Join(m.dir, "by-cron/.a-minute-later")))
	assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.Equal(t, m.records("by-cron"), byWorker) }, patience, glance)
}
