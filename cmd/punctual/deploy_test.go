//go:build unix

package main

import (
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
)

func repositoryFile(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("..", "..", name))
	require.NoError(t, err)
	return string(text)
}

func (h *host) put(name string) {
	h.write("job.yaml", "{name: "+name+", app: ops, handler: echo}")
	h.does("jobs", "apply", "job.yaml")
}

func TestInstallBackUpAndRestore(t *testing.T) {
	h := newHost(t)
	h.succeeds(h.block("With systemd", "sh") + "systemctl stop punctual")
	h.write("etc/punctual/env", h.block("With systemd", "ini"))
	h.write("etc/punctual/worker.yaml", `{app: ops, handlers: {echo: {command: 'echo "$PUNCTUAL_JOB"'}}}`)
	h.succeeds("systemctl start punctual")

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
	backups := h.files("var/backups/punctual/*")
	require.Len(t, backups, 2)
	h.put("later")
	assert.Contains(t, h.refuses("restore", "--db", liveDatabase, backups[0]), "is in use")
	h.kill() // which leaves a write-ahead log behind

	h.write("damaged.db", "not a database at all, but long enough to be taken for one")
	for _, bad := range []string{"", "absent.db", "damaged.db"} {
		h.env = append(h.env, "COPY="+bad)
		h.fails(h.block("Restore", "sh"))
	}
	h.env = append(h.env, "COPY="+backups[0])
	h.follow("Restore")
	assert.NotContains(t, h.does("jobs", "list"), "later")
	assert.Contains(t, h.does("jobs", "run", "--wait", "kept"), "succeeded: kept")

	replaced := h.files(liveDatabase + ".replaced-*")
	require.Len(t, replaced, 2)
	h.env = append(h.env, "COPY="+replaced[0])
	h.succeeds(h.block("Restore", "sh"))
	assert.Contains(t, h.does("jobs", "list"), "later", "the last commit before the kill was kept")
}

func TestInstallingAgainKeepsTokensAndEdits(t *testing.T) {
	h := newHost(t)
	h.follow("With systemd")
	h.write(unitFile, h.read(unitFile)+"# edited\n")
	before := h.snapshot()
	h.succeeds(h.block("With systemd", "sh"))
	assert.Equal(t, before, h.snapshot())
}

func TestUpgradeLetsARunningCommandEnd(t *testing.T) {
	h := newHost(t)
	require.NoError(t, os.MkdirAll(filepath.Join(h.dir, "etc/punctual"), 0o700))
	h.write("etc/punctual/env", h.block("With systemd", "ini"))
	h.write("etc/punctual/worker.yaml", h.rooted(`{app: ops, handlers: {echo: {command: 'echo > /etc/begun; sleep 2; echo whole'}}}`))
	h.succeeds(h.block("With systemd", "sh"))
	h.put("long")
	h.does("jobs", "run", "long")
	h.read("etc/begun")
	h.succeeds(h.block("Upgrade", "sh"))
	assert.Regexp(t, "succeeded +whole", h.does("jobs", "runs"))

	// No test can wait out the real limits, or have the kernel kill a command.
	unit := h.unit()
	assert.Contains(t, unit["Environment"], "PUNCTUAL_DRAIN=1h")
	assert.Equal(t, []string{"infinity"}, unit["TimeoutStopSec"])
	assert.Equal(t, []string{"mixed"}, unit["KillMode"])
	assert.Equal(t, []string{"continue"}, unit["OOMPolicy"])
}

func TestUpgradeGoBackAndUpgradeAgain(t *testing.T) {
	h := newHost(t)
	h.succeeds(h.block("With systemd", "sh") + "systemctl stop punctual")
	inSQLite := func(name, query string) (result int) {
		db, err := sql.Open("sqlite", filepath.Join(h.dir, name))
		require.NoError(t, err)
		defer db.Close()
		require.NoError(t, db.QueryRow(query).Scan(&result))
		return result
	}
	const oldCopy, schema = liveDatabase + ".version-1", "SELECT max(version_id) FROM punctual_schema_versions"
	h.write(liveDatabase, repositoryFile(t, "jobs/sqlstore/testdata/v1.db"))
	inSQLite(liveDatabase, "DELETE FROM punctual_open_runs WHERE app <> '' RETURNING id") // its workers do not exist

	h.succeeds(h.block("Upgrade", "sh"))
	h.service.logs(t, oldCopy)
	h.follow("Upgrade")
	assert.Contains(t, h.does("jobs", "export"), "calendar: weekend")
	assert.Greater(t, inSQLite(liveDatabase, schema), 1)
	assert.Equal(t, 1, inSQLite(oldCopy, schema))

	h.env = append(h.env, "COPY="+oldCopy)
	h.oldRelease = true
	h.follow("Going back")
	assert.Equal(t, 1, inSQLite(liveDatabase, schema), "the old release can open it")
	inSQLite(liveDatabase, "CREATE TABLE since AS SELECT 7 AS n; SELECT 0")

	h.oldRelease = false
	h.succeeds(h.block("Upgrade", "sh"))
	assert.Equal(t, 7, inSQLite(oldCopy, "SELECT n FROM since"), "each upgrade takes a fresh copy")
}

func TestBackUpRestoreAndUpgradePostgreSQL(t *testing.T) {
	h := newHost(t)
	server := pgtest.Start(t)
	const inSchema = "&search_path=punctual"
	first := server.URL(t)
	require.NoError(t, server.Exec("test1", "CREATE SCHEMA punctual"))
	h.env = append(h.env, "PUNCTUAL_DB="+first+inSchema)
	h.succeeds(h.block("With systemd", "sh"))
	h.put("kept")
	h.follow("Of PostgreSQL")
	dumps := h.files("var/backups/punctual/*")
	require.Len(t, dumps, 2)
	h.put("later")
	h.follow("With PostgreSQL")
	assert.Len(t, h.files("var/backups/punctual/before-upgrade-*"), 2)

	h.env = append(h.env, "PUNCTUAL_DB="+server.URL(t)+inSchema, "COPY="+dumps[0])
	h.failAtFirstCommand("To PostgreSQL")
	assert.NotContains(t, h.succeeds(h.block("To PostgreSQL", "sh")), server.Password)
	assert.Contains(t, h.fails(h.block("To PostgreSQL", "sh")), "already has Punctual's tables")
	h.succeeds("systemctl stop punctual && systemctl start punctual")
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
	h.failAtFirstCommand("In a container")
	h.succeeds(h.block("In a container", "sh"))
	assert.Contains(t, h.fails(h.block("In a container", "sh")), "already in use", "no second center starts on the volume")

	dockerfile := repositoryFile(t, "deploy/Dockerfile")
	for _, match := range regexp.MustCompile(`(?m)(?:^ENV| -e) (\S*)`).FindAllStringSubmatch(dockerfile+h.read("container"), -1) {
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

// The tests above name the blocks by their headings.
func TestEveryShellBlockOfTheDeployingPageIsRun(t *testing.T) {
	tests := repositoryFile(t, "cmd/punctual/deploy_test.go")
	for section := range strings.SplitSeq(repositoryFile(t, "docs/deploying.md"), "\n#") {
		heading, _, _ := strings.Cut(strings.TrimLeft(section, "# "), "\n")
		blocks := strings.Count(section, "```sh")
		assert.LessOrEqual(t, blocks, 1, heading)
		if blocks > 0 {
			assert.True(t, regexp.MustCompile(`(follow|failAtFirstCommand)\("`+heading+`"\)`).MatchString(tests), heading)
		}
	}
}
