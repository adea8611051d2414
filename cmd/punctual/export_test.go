package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnExportDoesNotRunAgainWhatHasEnded(t *testing.T) {
	var exported string
	t.Run("from", func(t *testing.T) {
		serveForJobs(t, "--db", filepath.Join(t.TempDir(), "old.db"))
		commandPrints(t, "jobs", "apply", jobFileOf(t, `
- {name: done, app: shop, handler: mail, triggers: [{at: 2020-01-01T00:00:00Z}]}
- {name: held, app: shop, handler: mail, paused: true, triggers: [{at: 2020-01-01T00:00:00Z}]}
- {name: used, app: shop, handler: mail, triggers: [{cron: "-"}, {every: 10ms, limit: 1}]}
`))
		require.Eventually(t, func() bool {
			exported = commandPrints(t, "jobs", "export")
			return strings.Count(exported, "ended: true") == 2
		}, time.Minute, 10*time.Millisecond)
		assert.Contains(t, commandPrints(t, "jobs", "apply", jobFileOf(t, exported)), "3 unchanged")
	})
	t.Run("to", func(t *testing.T) {
		serveForJobs(t, "--db", filepath.Join(t.TempDir(), "new.db"))
		assert.Contains(t, commandPrints(t, "jobs", "apply", jobFileOf(t, exported)), "3 created")
		assert.Equal(t, exported, commandPrints(t, "jobs", "export"))
		assert.JSONEq(t, `{"runs":[]}`, commandPrints(t, "jobs", "runs", "--json"))
	})
}
