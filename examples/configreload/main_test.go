package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestTheTasksFollowTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	write := func(text string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o600)) }
	clock := fakeclock.New(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))
	var out strings.Builder

	write(`tasks:
  greet: {schedule: "@every 10s", message: hello}
  chime: {schedule: "@every 12s", message: ding}`)
	s, err := start(clock, path, &out)
	require.NoError(t, err)
	clock.Advance(15 * time.Second)

	// greet keeps its time, chime goes, and report comes.
	write("\ufefftasks:\r\n  greet: {schedule: '@every 10s', message: hi}\r\n  report: {schedule: '25 * * * * *', message: fine}\r\n")
	clock.Advance(11 * time.Second)

	// With a mistake anywhere, nothing changes.
	for _, mistake := range []string{
		"tasks:\n  greet: {schedule: '@every 1s', message: no}\n  report: {schedule: 0 0 30 2 *, message: never}",
		"tasks:",
	} {
		write(mistake)
		clock.Advance(10 * time.Second)
	}

	write("tasks:\n  greet: {schedule: '-', message: off}\n  report: {schedule: '* * * * *', message: bye}")
	clock.Advance(80 * time.Second)
	assert.Len(t, s.Tagged("config"), 2)
	require.NoError(t, s.Shutdown(t.Context()))

	assert.Equal(t, `12:00:10 hello
12:00:12 ding
12:00:20 hi
12:00:25 fine
12:00:30 hi
12:00:40 hi
12:01:00 bye
12:02:00 bye
`, out.String())
}

func TestRunsOnTheRealClock(t *testing.T) {
	require.NoError(t, run("config.yaml", time.Millisecond))
	assert.ErrorIs(t, run("absent.yaml", time.Millisecond), os.ErrNotExist)
}
