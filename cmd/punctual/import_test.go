//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestImportFromALiveXXLJob(t *testing.T) {
	m := newMachine(t)
	address, admin := startMariaDB(t)
	tables, err := os.ReadFile("testdata/xxl_job.sql")
	require.NoError(t, err)
	_, err = admin.Exec(string(tables))
	require.NoError(t, err)
	importFrom := func(source string) string {
		cmd := m.command("import", "xxl-job", "--from", source, "--zone", "GMT+8")
		var notes strings.Builder
		cmd.Stderr = &notes
		file, err := cmd.Output()
		require.NoError(t, err, notes.String())
		m.write("jobs.yaml", string(file))
		return notes.String()
	}

	for _, release := range []struct{ name, source, totals string }{
		{"old", "reader:a/secret@tcp(" + address + ")/old", "1 imported, 0 left out"},
		{"recent", "mysql://reader:a%2Fsecret@" + address + "/recent", "3 imported, 1 left out"},
	} {
		assert.Contains(t, importFrom(release.source), release.totals)
		want, err := os.ReadFile(filepath.Join("testdata", "xxl_job_"+release.name+".yaml"))
		require.NoError(t, err)
		assert.Equal(t, string(want), m.read("jobs.yaml"))
	}

	m.write("worker.yaml", `{app: ops, handlers: {echo: {command: 'echo "$PUNCTUAL_PARAMS" > "$PUNCTUAL_JOB.out"'}}}`)
	m.serve("--worker", "worker.yaml")
	m.does("jobs", "apply", "jobs.yaml")
	assert.Equal(t, 3, strings.Count(m.does("jobs", "list"), "paused"))
	m.does("jobs", "resume", "--group", "xxl-job", "--app", "ops")
	assert.Equal(t, "one\ntwo\n", m.read("对账 📒.out"))
	assert.Equal(t, "007\n", m.read("report-2.out"), "a child that was stopped there runs, as it did")

	for source, want := range map[string]string{
		"mysql://reader:wrong-secret@" + address + "/recent":  "Access denied",
		"mysql://reader:a%2Fsecret@" + address + "/unrelated": "not the database of xxl-job",
	} {
		complaint := m.refuses("import", "xxl-job", "--from", source, "--zone", "UTC")
		assert.Contains(t, complaint, want)
		assert.NotContains(t, complaint, "secret")
	}
	assert.Contains(t, m.refuses("import", "xxl-job", "--from", "mysql://reader@"+address+"/old"), "--zone")
}

func TestACrontabReplaced(t *testing.T) {
	m := newMachine(t)
	m.env = append(m.env, "TZ=Europe/Berlin")
	m.write("crontab", "\ufeffHOME="+m.dir+"\r\nWHO = the shop\r\n0 2 * * * cat - > letter; echo \"$WHO is at 100\\%\" >> letter%Dear all,%%\r\n@reboot true\r\n")
	printed := m.does("import", "crontab", "crontab", "--out", "cron", "--app", "ops")
	assert.Contains(t, printed, "line 4: job ops-true has no trigger")
	assert.Contains(t, m.read("cron/jobs.yaml"), "# line 4: job ops-true has no trigger")
	assert.Contains(t, m.refuses("import", "crontab", "crontab", "--out", "cron"), "--force")

	m.does("worker", "--check", "--config", "cron/worker.yaml")
	m.serve("--worker", "cron/worker.yaml")
	m.does("jobs", "apply", "cron/jobs.yaml")
	assert.Contains(t, m.does("jobs", "list"), "0 2 * * * Europe/Berlin")
	m.does("jobs", "run", "--wait", "ops-cat")
	assert.Equal(t, "Dear all,\n\nthe shop is at 100%\n", m.read("letter"), "in the home folder")

	m.write("empty", "# nothing\n")
	assert.Contains(t, m.refuses("import", "crontab", "empty", "--out", "none"), "found no job")
	assert.NoDirExists(t, filepath.Join(m.dir, "none"))
}
