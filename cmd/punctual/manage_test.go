package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestJobsAreChosenByFilters(t *testing.T) {
	serveForJobs(t, "--db", filepath.Join(t.TempDir(), "jobs.db"))
	commandPrints(t, "jobs", "apply", jobFileOf(t, "[{name: a, handler: h, app: ops}, {name: b, handler: h, app: ops, group: night}, {name: c, handler: h}]"))

	assert.Equal(t, "would pause a\nwould pause b\n", commandPrints(t, "jobs", "pause", "--app", "ops", "--dry-run"))
	assert.Empty(t, commandPrints(t, "jobs", "list", "--paused"))
	assert.Equal(t, "paused a\npaused b\npaused c\n", commandPrints(t, "jobs", "pause", "--all"))
	assert.Equal(t, "resumed b\n", commandPrints(t, "jobs", "resume", "--group", "night"))

	assert.Contains(t, commandFails(t, "jobs", "delete"), "--all")
	assert.Contains(t, commandFails(t, "jobs", "delete", "a", "--paused"), "not both")
	assert.Contains(t, commandFails(t, "jobs", "delete", "--paused", "--app", ""), "a filter is blank")
	assert.Equal(t, "would delete c\n", commandPrints(t, "jobs", "delete", "c", "--dry-run"))
	assert.Equal(t, "deleted a\n", commandPrints(t, "jobs", "delete", "--paused", "--app", "ops"))
	assert.Empty(t, commandPrints(t, "jobs", "delete", "--app", "nobody"))
}

const withCalendars = `calendars:
  - name: closed
    weekdays:
      - sun
  - name: unused
    dates:
      - 12-24
jobs:
  - name: a
    handler: h
    triggers:
      - cron: 0 9 * * *
        calendar: closed
    app: ops
`

func TestARepositoryCanBeTheTruth(t *testing.T) {
	serveForJobs(t, "--db", filepath.Join(t.TempDir(), "jobs.db"))
	file := jobFileOf(t, withCalendars)
	assert.Contains(t, commandPrints(t, "jobs", "apply", "--dry-run", file), "created a\ncreated calendar closed\ncreated calendar unused\n")
	commandPrints(t, "jobs", "apply", file)
	assert.Equal(t, withCalendars, commandPrints(t, "jobs", "export"))
	assert.NotContains(t, commandPrints(t, "jobs", "export", "--app", "ops"), "unused")
	bad := jobFileOf(t, strings.Replace(withCalendars, "12-24", "24.12.", 1))
	assert.Contains(t, commandFails(t, "jobs", "apply", bad), bad+":7: calendars[1].dates[0]")

	commandPrints(t, "jobs", "apply", jobFileOf(t, "[{name: stale, handler: h, app: ops}, {name: theirs, handler: h, app: shop}]"))
	assert.Contains(t, commandFails(t, "jobs", "apply", "--prune", file), "--prune needs --app or --group")
	assert.Contains(t, commandFails(t, "jobs", "apply", "--prune", "--app", "shop", file), "none of the given jobs")
	const pruned = "deleted stale\n0 created, 0 updated, 3 unchanged, 1 deleted"
	assert.Contains(t, commandPrints(t, "jobs", "apply", "--prune", "--app", "ops", "--dry-run", file), pruned+" (dry run")
	assert.Equal(t, pruned+"\n", commandPrints(t, "jobs", "apply", "--prune", "--app", "ops", file))
	assert.Regexp(t, `^NAME.*\na .*\ntheirs .*\n$`, commandPrints(t, "jobs", "list"))
}
