//go:build unix

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withAJob serves the job "note", whose runs each add a line to the file "notes".
func withAJob(t *testing.T, fields string) *machine {
	m := newMachine(t)
	m.write("worker.yaml", `{app: ops, handlers: {note: {command: 'echo "$PUNCTUAL_PARAMS $PUNCTUAL_PLANNED" | tee -a notes'}}}`)
	m.write("jobs.yaml", "{name: note, app: ops, handler: note, "+fields+"}")
	m.serve("--worker", "worker.yaml")
	m.does("jobs", "apply", "jobs.yaml")
	return m
}

func TestRequestsFromTheCommandLine(t *testing.T) {
	m := withAJob(t, "params: usual")
	m.does("jobs", "enqueue", "note", "--key", "user-1", "--in", "3 days")
	m.does("jobs", "enqueue", "note", "--key", "user-1", "--params", "moved", "--at", "2100-01-01 09:00", "--zone", "GMT+8")
	m.write("many.yaml", "requests: [{key: user-2, at: 2100-01-02T00:00Z}, {key: other, at: 2100-01-03T00:00Z}]")
	assert.Equal(t, "enqueued 2 for note\n", m.does("jobs", "enqueue", "note", "-f", "many.yaml"))
	assert.Equal(t, ""+
		"AT                    KEY     PARAMS\n"+
		"2100-01-01T01:00:00Z  user-1  moved\n"+
		"2100-01-02T00:00:00Z  user-2  -\n",
		m.does("jobs", "requests", "note", "--key", "user"))
	assert.Contains(t, m.does("jobs", "requests", "note", "-n", "1"), "There are more")
	assert.Equal(t, "withdrew 1 of 2\n", m.does("jobs", "withdraw", "note", "user-1", "absent"))
	assert.Contains(t, m.refuses("jobs", "enqueue", "note", "--at", "2100-01-01 09:00"), "names no zone")
	assert.Contains(t, m.refuses("jobs", "enqueue", "absent"), `"absent"`)

	m.does("jobs", "enqueue", "note", "--params", "now")
	assert.Regexp(t, `^now \S+\n$`, m.read("notes"))
}

func TestBackfillAndRerunFromTheCommandLine(t *testing.T) {
	m := withAJob(t, `params: p, paused: true, triggers: [{cron: "0 23 * * *", zone: Asia/Tokyo}]`)
	period := []string{"jobs", "backfill", "note", "--from", "2020-03-01", "--to", "2020-03-02"}
	assert.Equal(t, "2020-03-01T23:00:00+09:00\n2020-03-02T23:00:00+09:00\nwould queue 2 runs of note\n", m.does(append(period, "--dry-run")...))
	assert.Equal(t, "No runs.\n", m.does("jobs", "runs"))
	assert.Equal(t, "queued 2 runs of note\n", m.does(period...))

	var runs string
	require.Eventually(t, func() bool {
		runs = m.does("jobs", "runs", "note")
		return strings.Count(runs, "succeeded") == 2
	}, patience, glance)
	first := regexp.MustCompile(`(\d+) +note +2020-03-01`).FindStringSubmatch(runs)[1]
	assert.Equal(t, "p 2020-03-01T14:00:00Z\n", m.does("jobs", "log", first))
	m.does("jobs", "rerun", "--wait", first)
	assert.Equal(t, "p 2020-03-01T14:00:00Z\np 2020-03-02T14:00:00Z\np 2020-03-01T14:00:00Z\n", m.read("notes"))
	assert.Contains(t, m.refuses("jobs", "cancel", first), "ended")
	assert.Contains(t, m.refuses("jobs", "rerun", "note"), "not the number of a run")
}

func TestJobsThatHaveEndedAreDeletedTogether(t *testing.T) {
	m := withAJob(t, "triggers: [{at: 2020-01-01T00:00:00Z}]")
	m.write("more.yaml", "[{name: later, handler: h, triggers: [{every: 1d}]}, {name: by-hand, handler: h}]")
	m.does("jobs", "apply", "more.yaml")
	require.Eventually(t, func() bool { return strings.Contains(m.does("jobs", "list", "--ended"), "note") }, patience, glance)
	assert.Contains(t, m.does("jobs", "export"), "ended: true")
	assert.Equal(t, "deleted note\n", m.does("jobs", "delete", "--ended"))
}
