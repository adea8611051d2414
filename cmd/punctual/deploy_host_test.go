//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	liveDatabase = "var/lib/punctual/punctual.db"
	unitFile     = "etc/systemd/system/punctual.service"
)

// A host runs the shell blocks of docs/deploying.md, with a folder in place of the
// root and itself in place of systemd. Its only user is whoever runs the test.
type host struct {
	*machine
	service    *process // nil while the unit is stopped
	oldRelease bool     // the unit starts nothing, since this binary would upgrade the tables
}

// standIns replace the programs that would change the real machine. systemctl asks the
// test through descriptors 3 and 4. Each call of date is a second later on the same day.
const standIns = `
systemctl() { echo "$1" >&3; read -r answer <&4; }
sudo() { shift 2; "$@"; }
getent() { test -e user; }
useradd() { test ! -e user && : > user; }
date() {
	echo >> clock/ticks
	calls=$(wc -l < clock/ticks)
	echo "$1" | sed "s/^+//; s/%F/2030-01-01/; s/%H%M/0000/; s/%S/$((calls + 10))/"
}
docker() {
	test "$1" = run || return 0
	if grep -qs -e --name container; then echo "the name is already in use"; return 125; fi
	echo "$@" > container
}
`

func newHost(t *testing.T) *host {
	h := &host{machine: newMachine(t)}
	for _, dir := range []string{"etc/systemd/system", "usr/local/bin", "var/lib/punctual", "deploy", "clock"} {
		require.NoError(t, os.MkdirAll(filepath.Join(h.dir, dir), 0o700))
	}
	self, err := os.Executable()
	require.NoError(t, err)
	h.write("deploy/punctual.service", repositoryFile(t, "deploy/punctual.service"))
	require.NoError(t, os.WriteFile(filepath.Join(h.dir, "punctual"), fmt.Appendf(nil, "#!/bin/sh\nexec '%s' \"$@\"\n", self), 0o700))
	h.env = append(h.env, "PUNCTUAL_ADMIN_TOKEN=", "PUNCTUAL_WORKER_TOKEN=", "PATH="+h.rooted("/usr/local/bin:")+os.Getenv("PATH"))
	return h
}

var (
	systemPath   = regexp.MustCompile(`/(etc|var|usr/local|data)\b`)
	ownerOption  = regexp.MustCompile(` -[og] punctual`)
	firstCommand = regexp.MustCompile(`^(\(\s+set -e\s+)?.*?( &&)?\n`)
)

func (h *host) rooted(text string) string { return systemPath.ReplaceAllString(text, h.dir+"$0") }

// block returns the first block of a language under a heading of the page.
func (h *host) block(heading, language string) string {
	pattern := regexp.MustCompile("(?s)# " + heading + "\n.*?```" + language + "\n(.*?)```")
	match := pattern.FindStringSubmatch(repositoryFile(h.t, "docs/deploying.md"))
	require.NotNil(h.t, match, heading)
	return ownerOption.ReplaceAllString(h.rooted(match[1]), "")
}

// follow runs a block three times: with its first command failing, and twice as it is.
func (h *host) follow(heading string) {
	h.t.Helper()
	h.failAtFirstCommand(heading)
	h.succeeds(h.block(heading, "sh"))
	h.succeeds(h.block(heading, "sh"))
}

// failAtFirstCommand checks that a block does nothing after its first command has failed.
func (h *host) failAtFirstCommand(heading string) {
	h.t.Helper()
	files, service := h.snapshot(), h.service
	printed := h.fails(firstCommand.ReplaceAllString(h.block(heading, "sh"), "${1}false$2\n"))
	assert.Empty(h.t, printed, heading)
	assert.Equal(h.t, files, h.snapshot(), heading)
	assert.True(h.t, service == h.service, "%s: the service was stopped or started", heading)
}

// snapshot describes the host's files, but for those that a running center changes.
func (h *host) snapshot() map[string]string {
	files := map[string]string{}
	for _, pattern := range []string{"*", "etc/*/*", "etc/*/*/*", "usr/local/bin/*", "var/backups/*/*", liveDatabase + ".*"} {
		for _, name := range h.files(pattern) {
			content, _ := os.ReadFile(name) // nothing, for a folder
			files[name] = string(content)
		}
	}
	return files
}

func (h *host) files(pattern string) []string {
	names, err := filepath.Glob(filepath.Join(h.dir, pattern))
	require.NoError(h.t, err)
	return names
}

func (h *host) succeeds(script string) string {
	h.t.Helper()
	printed, err := h.paste(script)
	require.NoError(h.t, err, "%s%s", script, printed)
	return printed
}

func (h *host) fails(script string) string {
	h.t.Helper()
	printed, err := h.paste(script)
	require.Error(h.t, err, "%s%s", script, printed)
	return printed
}

// paste gives a whole script to one shell, and acts on its calls of systemctl.
func (h *host) paste(script string) (string, error) {
	requests, requestWriter, err := os.Pipe()
	require.NoError(h.t, err)
	defer requests.Close()
	answerReader, answers, err := os.Pipe()
	require.NoError(h.t, err)
	defer answers.Close()

	var printed bytes.Buffer
	shell := exec.Command("/bin/sh", "-c", standIns+script)
	shell.Dir = h.dir
	shell.Env = h.env
	shell.Stdout = &printed
	shell.Stderr = &printed
	shell.ExtraFiles = []*os.File{requestWriter, answerReader}
	require.NoError(h.t, shell.Start())
	require.NoError(h.t, requestWriter.Close())
	require.NoError(h.t, answerReader.Close())
	for verbs := bufio.NewScanner(requests); verbs.Scan(); {
		h.systemctl(verbs.Text())
		_, err := fmt.Fprintln(answers)
		require.NoError(h.t, err)
	}
	err = shell.Wait()
	return printed.String(), err
}

func (h *host) systemctl(verb string) {
	require.Contains(h.t, []string{"stop", "start", "enable"}, verb)
	switch {
	case verb == "stop" && h.service != nil:
		require.NoError(h.t, h.service.stop(syscall.SIGTERM))
		h.service = nil
	case verb != "stop" && h.service == nil && !h.oldRelease:
		h.startUnit()
	}
}

func (h *host) kill() {
	require.Error(h.t, h.service.stop(syscall.SIGKILL))
	h.service = nil
}

// unit returns the installed unit's settings.
func (h *host) unit() map[string][]string {
	unit := map[string][]string{}
	for line := range strings.Lines(h.rooted(h.read(unitFile))) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		unit[key] = append(unit[key], value)
	}
	return unit
}

func (h *host) startUnit() {
	unit := h.unit()
	optional, _ := os.ReadFile(strings.TrimPrefix(unit["EnvironmentFile"][0], "-"))
	h.env = append(h.env, unit["Environment"]...)
	h.env = append(h.env, strings.Fields(string(optional))...)
	words := strings.Fields(unit["ExecStart"][0])
	cmd := exec.Command(words[0], append(words[1:], "--listen", "127.0.0.1:0")...)
	cmd.Dir = unit["WorkingDirectory"][0]
	cmd.Env = h.env
	h.service = h.useCenter(h.startCommand(cmd))
}
