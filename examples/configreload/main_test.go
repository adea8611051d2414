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

func TestTheFileChangesARunningTask(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	write := func(text string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o600)) }
	clock := fakeclock.New(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))
	var out strings.Builder

	write("message: hello\nschedule: '@every 10s'")
	s, err := start(clock, path, &out)
	require.NoError(t, err)
	clock.Advance(15 * time.Second)

	write("\ufeffmessage: hi\r\nschedule: '@every 10s'\r\n")
	clock.Advance(10 * time.Second)

	write("message: never\nschedule: 0 0 30 2 *")
	clock.Advance(10 * time.Second)

	write("message: bye\nschedule: '* * * * *'")
	clock.Advance(90 * time.Second)
	require.NoError(t, s.Shutdown(t.Context()))

	assert.Equal(t, `config: say "hello" every 10 seconds
12:00:10 hello
config: say "hi" every 10 seconds
12:00:20 hi
12:00:30 hi
config: say "bye" every minute
12:01:00 bye
12:02:00 bye
`, out.String())
}

func TestRunsOnTheRealClock(t *testing.T) {
	require.NoError(t, run("config.yaml", time.Millisecond))
	assert.ErrorIs(t, run("absent.yaml", time.Millisecond), os.ErrNotExist)
}
