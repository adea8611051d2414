//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
)

// A host follows docs/deploying.md, with a folder in place of the root and
// itself in place of systemd. It has one user, who is whoever runs the test.
type host struct {
	*machine
	service *process
}

func newHost(t *testing.T) *host {
	h := &host{machine: newMachine(t)}
	for _, dir := range []string{"etc/systemd/system", "usr/local/bin", "var/lib/punctual", "deploy"} {
		require.NoError(t, os.MkdirAll(filepath.Join(h.dir, dir), 0o700))
	}
	self, err := os.Executable()
	require.NoError(t, err)
	h.write("deploy/punctual.service", repositoryFile(t, "deploy/punctual.service"))
	for _, name := range []string{"punctual", "usr/local/bin/punctual"} {
		require.NoError(t, os.WriteFile(filepath.Join(h.dir, name), fmt.Appendf(nil, "#!/bin/sh\nexec '%s' \"$@\"\n", self), 0o700))
	}
	h.env = append(h.env, "PUNCTUAL_ADMIN_TOKEN=", "PUNCTUAL_WORKER_TOKEN=", "PATH="+h.rooted("/usr/local/bin:")+os.Getenv("PATH"))
	return h
}

func repositoryFile(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("..", "..", name))
	require.NoError(t, err)
	return string(text)
}

var (
	systemPath = regexp.MustCompile(`/(etc|var|usr/local|data)\b`)
	otherUser  = regexp.MustCompile(`sudo -u punctual | -[og] punctual|^useradd .*`)
)

func (h *host) rooted(text string) string { return systemPath.ReplaceAllString(text, h.dir+"$0") }

// block returns the first block of a language under a heading of the page.
func (h *host) block(heading, language string) string {
	pattern := regexp.MustCompile("(?s)# " + heading + "\n.*?```" + language + "\n(.*?)```")
	match := pattern.FindStringSubmatch(repositoryFile(h.t, "docs/deploying.md"))
	require.NotNil(h.t, match, heading)
	return h.rooted(match[1])
}

func (h *host) follow(heading string) {
	for line := range strings.Lines(h.block(heading, "sh")) {
		switch strings.TrimSpace(line) {
		case "systemctl stop punctual":
			require.NoError(h.t, h.service.stop(syscall.SIGTERM))
		case "systemctl start punctual", "systemctl enable --now punctual":
			h.startUnit()
		default:
			cmd := exec.Command("/bin/sh", "-c", otherUser.ReplaceAllString(strings.ReplaceAll(line, "$(date +%F)", "today"), ""))
			cmd.Dir = h.dir
			cmd.Env = h.env
			printed, err := cmd.CombinedOutput()
			require.NoError(h.t, err, "%s%s", line, printed)
		}
	}
}

func (h *host) startUnit() {
	unit := map[string][]string{}
	for line := range strings.Lines(h.rooted(h.read("etc/systemd/system/punctual.service"))) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		unit[key] = append(unit[key], value)
	}
	optional, _ := os.ReadFile(strings.TrimPrefix(unit["EnvironmentFile"][0], "-"))
	h.env = append(h.env, unit["Environment"]...)
	h.env = append(h.env, strings.Fields(string(optional))...)
	words := strings.Fields(unit["ExecStart"][0])
	cmd := exec.Command(words[0], append(words[1:], "--listen", "127.0.0.1:0")...)
	cmd.Dir = unit["WorkingDirectory"][0]
	cmd.Env = h.env
	h.service = h.useCenter(h.startCommand(cmd))
}

func (h *host) put(name string) {
	h.write("job.yaml", "{name: "+name+", app: ops, handler: echo}")
	h.does("jobs", "apply", "job.yaml")
}

func TestInstallBackUpAndRestore(t *testing.T) {
	h := newHost(t)
	h.follow("With systemd")
	require.NoError(t, h.service.stop(syscall.SIGTERM))
	h.write("etc/punctual/env", h.block("With systemd", "ini"))
	h.write("etc/punctual/worker.yaml", `{app: ops, handlers: {echo: {command: 'echo "$PUNCTUAL_JOB"'}}}`)
	h.startUnit()

	request, err := http.NewRequest(http.MethodPut, h.api.url+"/api/v1/jobs/kept", strings.NewReader(`{"app":"ops","handler":"echo"}`))
	require.NoError(t, err)
	token := strings.TrimSpace(h.read("etc/punctual/admin-token"))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "X-Forwarded-For": {"192.0.2.7"}}
	response, err := h.api.client.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	_, audit := h.api.call(t, "GET", "/api/v1/audit", token, "")
	assert.Contains(t, audit, "192.0.2.7", "the proxy is believed")

	h.follow("Backup")
	h.put("lost")
	h.does("jobs", "run", "--wait", "lost")
	require.Error(t, h.service.stop(syscall.SIGKILL)) // which leaves a write-ahead log behind
	h.service.wait = func() error { return nil }
	h.follow("Restore")
	assert.NotContains(t, h.does("jobs", "list"), "lost")
	assert.Contains(t, h.does("jobs", "run", "--wait", "kept"), "succeeded: kept")
}

func TestUpgradeFromTheFirstFormat(t *testing.T) {
	h := newHost(t)
	h.follow("With systemd")
	require.NoError(t, h.service.stop(syscall.SIGTERM))
	inSQLite := func(name, query string) (result int) {
		db, err := sql.Open("sqlite", filepath.Join(h.dir, name))
		require.NoError(t, err)
		defer db.Close()
		require.NoError(t, db.QueryRow(query).Scan(&result))
		return result
	}
	const live, schema = "var/lib/punctual/punctual.db", "SELECT max(version_id) FROM punctual_schema_versions"
	h.write(live, repositoryFile(t, "jobs/sqlstore/testdata/v1.db"))
	inSQLite(live, "DELETE FROM punctual_open_runs WHERE app <> '' RETURNING id") // its workers do not exist

	h.follow("Upgrade")
	assert.Contains(t, h.does("jobs", "export"), "calendar: weekend")
	assert.Greater(t, inSQLite(live, schema), 1)
	assert.Equal(t, 1, inSQLite("var/backups/punctual/before-upgrade.db", schema), "the old release can open the backup")
}

func TestBackUpAndRestorePostgreSQL(t *testing.T) {
	h := newHost(t)
	server := pgtest.Start(t)
	h.env = append(h.env, "PUNCTUAL_DB="+server.URL(t))
	h.follow("With systemd")
	h.put("kept")
	assert.Contains(t, h.refuses("backup", "copy.db"), "pg_dump")
	h.follow("Of PostgreSQL")
	h.put("lost")
	require.NoError(t, h.service.stop(syscall.SIGTERM))

	h.env = append(h.env, "PUNCTUAL_DB="+server.URL(t))
	h.follow("To PostgreSQL")
	h.startUnit()
	assert.Regexp(t, `^NAME.*\nkept .*\n$`, h.does("jobs", "list"))

	healthIs := func(want int) {
		require.Eventually(t, func() bool {
			status, _ := h.api.call(t, "GET", "/healthz", "", "")
			return status == want
		}, patience, glance)
	}
	admin, err := sql.Open("pgx", server.URL(t))
	require.NoError(t, err)
	defer admin.Close()
	for _, step := range []struct {
		readOnly string
		status   int
	}{{"on", http.StatusServiceUnavailable}, {"off", http.StatusOK}} {
		for _, statement := range []string{"ALTER SYSTEM SET default_transaction_read_only = " + step.readOnly, "SELECT pg_reload_conf()"} {
			_, err := admin.Exec(statement)
			require.NoError(t, err)
		}
		healthIs(step.status)
	}
}

func TestTheImagesSettingsStartACenter(t *testing.T) {
	h := newHost(t)
	dockerfile := repositoryFile(t, "deploy/Dockerfile")
	for _, match := range regexp.MustCompile(`(?m)^ENV (.*)`).FindAllStringSubmatch(dockerfile, -1) {
		assert.Contains(t, h.does("serve", "--help"), "[$"+strings.Split(match[1], "=")[0]+"]")
		h.env = append(h.env, h.rooted(match[1]))
	}
	require.Contains(t, dockerfile, `CMD ["serve"]`)
	h.write("worker.yaml", "{app: ops, handlers: {a: {command: ls}}}")
	center := h.serve("--worker", "worker.yaml")
	center.logs(t, `"msg":"the worker has started"`)
	assert.NotEmpty(t, center.out.after("PUNCTUAL_ADMIN_TOKEN="))
	assert.DirExists(t, filepath.Join(h.dir, "data/worker"))
}
