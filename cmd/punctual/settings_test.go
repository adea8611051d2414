package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
)

func fileOf(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestVersionNamesTheCommit(t *testing.T) {
	assert.Regexp(t, `^punctual version \S+, go`, commandPrints(t, "--version"))
	assert.Equal(t, "v1.2.0, commit 0a1b2c of 2027-01-02T03:04:05Z with uncommitted changes, go1.26", describeBuild(&debug.BuildInfo{
		GoVersion: "go1.26",
		Main:      debug.Module{Version: "v1.2.0"},
		Settings: []debug.BuildSetting{
			{Key: "vcs.revision", Value: "0a1b2c"},
			{Key: "vcs.time", Value: "2027-01-02T03:04:05Z"},
			{Key: "vcs.modified", Value: "true"},
		},
	}))
}

func TestEveryFlagIsAVariable(t *testing.T) {
	t.Setenv("PUNCTUAL_NEXT_ZONE", " GMT+8\r")
	t.Setenv("PUNCTUAL_NEXT_FROM", "2027-03-13")
	t.Setenv("PUNCTUAL_NEXT_COUNT", "1")
	t.Setenv("PUNCTUAL_JSON", "true") // without the command's name, it steers nothing
	assert.Equal(t, "at 09:00, every day\ndialect unix, zone UTC+08:00\n  2027-03-13T09:00:00+08:00  Sat\n", commandPrints(t, "next", "0 9 * * *"))
	assert.Contains(t, commandPrints(t, "next", "0 9 * * *", "--zone", "utc"), "2027-03-13T09:00:00Z", "the flag wins")

	t.Setenv("PUNCTUAL_RETENTION", "a while")
	assert.Contains(t, commandFails(t, "serve", "--listen", "127.0.0.1:0"), "PUNCTUAL_RETENTION: ")
}

func TestSecretsComeFromFiles(t *testing.T) {
	setServeTokens(t, "", "")
	db := filepath.Join(t.TempDir(), "named-in-a-file.db")
	t.Setenv("PUNCTUAL_DB_FILE", fileOf(t, "db", db+"\n"))
	t.Setenv(settings.AdminToken+"_FILE", fileOf(t, "admin", "\ufefffrom-a-file\r\n"))
	c := startServe(t, "")
	status, _ := c.call(t, "GET", "/metrics", "from-a-file", "")
	assert.Equal(t, 200, status)
	assert.FileExists(t, db)
	commandPrints(t, "jobs", "list", "--server", c.url)
	assert.NotContains(t, commandPrints(t, "serve", "--help"), db)

	t.Setenv(settings.AdminToken, "and-a-variable")
	assert.Contains(t, commandFails(t, "jobs", "list", "--server", c.url), "both set")
	t.Setenv(settings.AdminToken, "")
	t.Setenv(settings.AdminToken+"_FILE", fileOf(t, "admin", "\n"))
	assert.Contains(t, commandFails(t, "jobs", "list", "--server", c.url), "is empty")
}

func TestAFailureIsJSONIfTheLogIs(t *testing.T) {
	t.Setenv("PUNCTUAL_LOG_FORMAT", "JSON")
	var line struct{ Level, Error string }
	require.NoError(t, json.NewDecoder(strings.NewReader(commandFails(t, "worker"))).Decode(&line))
	assert.Equal(t, "ERROR", line.Level)
	assert.Contains(t, line.Error, "--config")
}

func TestWrongArgumentsShowTheUsage(t *testing.T) {
	assert.Contains(t, commandFails(t, "jobs", "withdraw", "remind"), "usage: punctual jobs withdraw NAME KEY...")
}
