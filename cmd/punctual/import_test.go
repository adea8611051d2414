//go:build unix

package main

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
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

	_, err = admin.Exec("RENAME TABLE recent.xxl_job_info TO recent.XXL_JOB_INFO, recent.xxl_job_group TO recent.XXL_JOB_GROUP")
	require.NoError(t, err)
	inLowerCase := m.read("jobs.yaml")
	importFrom("jdbc:mysql://" + address + "/recent?user=reader&password=a/secret")
	assert.Equal(t, inLowerCase, m.read("jobs.yaml"))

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

func TestImportFromAnXXLJobOnPostgreSQL(t *testing.T) {
	m := newMachine(t)
	source := pgtest.Start(t).URL(t)
	db, err := sql.Open("pgx", source)
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(`
		CREATE SCHEMA xxl;
		CREATE TABLE xxl.xxl_job_group (id serial, app_name text, address_type smallint, update_time timestamp);
		CREATE TABLE xxl."XXL_JOB_INFO" ("ID" bigint, "JOB_GROUP" int, job_desc text, schedule_type text, schedule_conf text,
			executor_route_strategy text, executor_handler text, child_jobid text, trigger_status boolean);
		INSERT INTO xxl.xxl_job_group (app_name, address_type, update_time) VALUES ('shop', 0, now()), ('mail', 0, NULL), ('search', 0, NULL);
		INSERT INTO xxl."XXL_JOB_INFO" VALUES
			(3, 3, 'index', 'NONE', NULL, 'FIRST', 'index', NULL, false),
			(1, 1, 'bill', 'CRON', '0 0 2 * * ?', 'FIRST', 'bill', '2', true),
			(2, 2, 'send', 'NONE', NULL, 'FIRST', 'send', NULL, false)`)
	require.NoError(t, err)

	assert.Contains(t, m.refuses("import", "xxl-job", "--from", source, "--zone", "UTC"), "currentSchema=NAME")
	file, err := m.command("import", "xxl-job", "--from", "jdbc:"+source+"&currentSchema=xxl&useUnicode=true", "--zone", "UTC").Output()
	require.NoError(t, err)
	const together = "punctual jobs resume --group xxl-job --app mail --app shop"
	assert.Contains(t, string(file), "# apps mail, shop: move them together, since a job of one starts a child in another: "+together)
	assert.Regexp(t, `(?s)name: bill\n +group: xxl-job\n.*cron: 0 0 2 .*name: send.*name: index`, string(file))

	m.write("jobs.yaml", string(file))
	m.serve()
	m.does("jobs", "apply", "jobs.yaml")
	for _, app := range []string{"shop", "mail"} {
		assert.Contains(t, m.does("jobs", "resume", "--group", "xxl-job", "--app", app, "--dry-run"), together)
	}
	assert.NotContains(t, m.does("jobs", "resume", "--group", "xxl-job", "--app", "search"), "Warning")
	assert.Equal(t, "resumed bill\nresumed send\n", m.does(strings.Fields(together)[1:]...))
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

func TestAnImportedJobStartsBesideItsLastRun(t *testing.T) {
	m := newMachine(t)
	// Each run lasts until both have started.
	m.write("crontab", "HOME="+m.dir+"\n@yearly echo >> started; until [ $(wc -l < started) = 2 ]; do sleep 0.05; done\n")
	assert.Contains(t, m.does("import", "crontab", "crontab", "--out", "cron", "--app", "ops", "--zone", "UTC"), "overlap: wait")
	m.serve("--worker", "cron/worker.yaml")
	m.does("jobs", "apply", "cron/jobs.yaml")
	var runs [2]jobs.Run
	for i := range runs {
		require.NoError(t, json.Unmarshal([]byte(m.ask("POST", "/jobs/ops-echo/run", "")), &runs[i]))
	}
	for _, run := range runs {
		assert.Equal(t, jobs.Succeeded, m.ended(run).State)
	}
}
