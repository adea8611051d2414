package engine

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func hang(ctx context.Context) error { return Sleep(ctx, time.Hour) }

func TestAnElasticPoolThatIsFullIsLoggedWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		e := New(Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}, GroupConfig{Driver: calling{}})
		defer e.root.Abort()
		e.core, e.limit = 1, 10 // in place of MaxWorkers
		for range 11 {
			_, err := e.root.After(time.Second, hang)
			require.NoError(t, err)
		}
		time.Sleep(2 * time.Second)
		synctest.Wait()
		assert.Regexp(t, `every worker is busy.* task=\S+engine.hang runs=10`, log.String())
		assert.Equal(t, Stats{Pending: 1, Running: 10, Workers: 10, Stalled: true}, e.Stats())
	})
}
