//go:build unix

package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// awaitRuns waits until "jobs runs" lists count runs in a state.
func awaitRuns(t *testing.T, m *machine, state string, count int) {
	require.Eventually(t, func() bool {
		return strings.Count(m.does("jobs", "runs", "--state", state), "Z  "+state) == count
	}, patience, glance)
}

func TestLimitsAndTenantsFromTheCommandLine(t *testing.T) {
	m := withAJob(t, "rate: 1 per Hour, tenant_rate: 500 / 15m, Tenant-Concurrency: 2, maxBackoff: 2 hours")
	assert.Contains(t, m.does("jobs", "list"), "rate 1/h, tenantConcurrency 2, tenantRate 500/15m, maxBackoff 2h\n")
	exported := m.does("jobs", "export")
	assert.Contains(t, exported, "    maxBackoff: 2h\n    rate: 1/h\n    tenantConcurrency: 2\n    tenantRate: 500/15m\n")
	m.write("exported.yaml", exported)
	assert.Equal(t, "0 created, 0 updated, 1 unchanged\n", m.does("jobs", "apply", "exported.yaml"))
	m.write("bad.yaml", "name: note\nhandler: note\ntenantRate: 10\n")
	assert.Regexp(t, `bad.yaml:3: job "note": tenantRate: .*such as 10/s`, m.refuses("jobs", "apply", "bad.yaml"))

	assert.Equal(t, "Nothing that is due waits.\n", m.does("jobs", "waiting", "note"))
	m.does("jobs", "enqueue", "note")
	awaitRuns(t, m, "succeeded", 1) // which uses up the rate
	m.does("jobs", "enqueue", "note", "--tenant", "acme", "--key", "digest", "--params", "first", "--at", "2020-01-01T00:00Z")
	m.does("jobs", "enqueue", "note", "--tenant", "acme", "--key", "digest", "--params", "second", "--keep-first")
	m.write("many.yaml", "requests: [{tenant: acme, key: digest, keep_first: true}, {tenant: globex}, {tenant: globex}]")
	m.does("jobs", "enqueue", "note", "-f", "many.yaml")
	assert.Contains(t, m.refuses("jobs", "enqueue", "note", "--keep-first"), "needs a key")
	assert.Equal(t, ""+
		"AT                    KEY     TENANT  PARAMS\n"+
		"2020-01-01T00:00:00Z  digest  acme    first\n",
		m.does("jobs", "requests", "note", "--tenant", "acme"))
	assert.Regexp(t, `^3 due, the oldest since \S+Z

DUE  HELD-BY  BECAUSE
3    rate     the job's rate or tenantRate is used up

TENANT  REQUESTS  RUNNING
globex  2         0
acme    1         0
$`, m.does("jobs", "waiting", "note"))
}

func TestAllRunsThatMatchAreRerunOrCanceled(t *testing.T) {
	m := newMachine(t)
	m.write("worker.yaml", `{app: ops, handlers: {hook: {command: 'test -e mended'}}}`)
	m.write("jobs.yaml", "[{name: hook, app: ops, handler: hook}, {name: slow, app: ops, handler: hook, attempts: 2, backoff: 1h}]")
	m.serve("--worker", "worker.yaml")
	m.does("jobs", "apply", "jobs.yaml")
	m.write("many.yaml", "requests: [{tenant: acme}, {tenant: acme}, {tenant: globex}]")
	began := time.Now().UTC()
	m.does("jobs", "enqueue", "hook", "-f", "many.yaml")
	m.does("jobs", "enqueue", "slow", "-f", "many.yaml")
	awaitRuns(t, m, "failed", 3)
	awaitRuns(t, m, "retrying", 3)

	firstDay, lastDay := began.Format(time.DateOnly), time.Now().UTC().Format(time.DateOnly)
	listed := m.does("jobs", "runs", "hook", "--tenant", "globex", "--ended-from", firstDay, "--ended-to", lastDay, "--zone", "UTC")
	assert.Regexp(t, `^RUN +JOB +PLANNED +STATE +ENDED +TENANT +MESSAGE\n\d+ +hook .* globex .*\n$`, listed)
	assert.Equal(t, "No runs.\n", m.does("jobs", "runs", "--ended-to", began.Format(time.RFC3339)))

	const misspelled = "warning: there is no job \"hock\"\n"
	assert.Equal(t, misspelled+"No runs.\n", m.does("jobs", "runs", "hock", "--state", "failed"))
	assert.Equal(t, misspelled+"reran 0 runs\n", m.does("jobs", "rerun", "--job", "hock", "--state", "failed"))
	assert.Equal(t, "warning: no job has the app \"OPS\"\nreran 0 runs\n", m.does("jobs", "rerun", "--app", "OPS", "--state", "failed"))
	assert.Equal(t, "No runs.\n", m.does("jobs", "runs", "hook", "--state", "succeeded"))

	number := regexp.MustCompile(`\d+`).FindString(listed)
	for _, refusal := range []struct {
		says string
		args []string
	}{
		{"--state failed", []string{"rerun", "--job", "hook"}},
		{"a filter is blank", []string{"rerun", "--state", "failed", "--tenant", " "}},
		{"a filter is blank", []string{"rerun", "--state", "failed", "--ended-from", ""}},
		{"a filter is blank", []string{"rerun", "--state", ",", "--job", "hook"}},
		{"names no zone", []string{"rerun", "--state", "failed", "--ended-from", firstDay}},
		{"or give --zone", []string{"rerun", "--state", "failed", "--ended-from", firstDay}},
		{"only runs that have ended", []string{"rerun", "--state", "retrying"}},
		{"must be after", []string{"rerun", "--state", "failed", "--ended-within", "1h", "--ended-to", "2020-01-01T00:00Z"}},
		{"--wait is for one run", []string{"rerun", "--state", "failed", "--wait"}},
		{"not both", []string{"rerun", number, "--tenant", "acme"}},
		{"--dry-run goes with filters", []string{"rerun", number, "--dry-run"}},
		{"--all", []string{"cancel"}},
		{"a filter is blank", []string{"cancel", "--all", "--job", ""}},
	} {
		assert.Contains(t, m.refuses(append([]string{"jobs"}, refusal.args...)...), refusal.says)
	}

	m.write("mended", "")
	rerun := []string{"jobs", "rerun", "--tenant", "acme", "--state", "failed", "--ended-within", "1d"}
	assert.Equal(t, "would rerun 2 runs\n", m.does(append(rerun, "--dry-run")...))
	assert.Equal(t, "reran 2 runs\n", m.does(rerun...))
	assert.Equal(t, "reran 0 runs\n", m.does(rerun...))
	awaitRuns(t, m, "succeeded", 2)
	assert.Regexp(t, `TENANT +RERUN-AS +MESSAGE\n(.* acme +\d+ .*\n){2}$`, m.does("jobs", "runs", "--state", "failed", "--tenant", "acme"))
	assert.Regexp(t, `^RUN.*\n`+number+` .*\n$`, m.does("jobs", "runs", "--state", "failed", "--not-rerun"))

	assert.Equal(t, "would cancel 3 runs\n", m.does("jobs", "cancel", "--all", "--dry-run"))
	assert.Equal(t, "canceled 1 run\n", m.does("jobs", "cancel", "--job", "slow", "--tenant", "globex"))
	assert.Equal(t, "canceled 2 runs\n", m.does("jobs", "cancel", "--all"))
	awaitRuns(t, m, "canceled", 3)
}
