package jobs_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
)

func TestLogEndsOfFailuresAreKeptAsLongAsTheirRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.restart(jobs.WithRetention(2*time.Hour, 100))
		gateway := remote.For(r.Scheduler)
		gateway.Handle(handOff)
		r.put(jobs.Job{Name: "wide", App: "a", Handler: "x", Routing: jobs.RouteBroadcast})
		r.runNow("wide")
		shards := r.handedOff(remote.HandedOffQuery{})
		stored := func() []string {
			return each(shards, func(shard remote.Held) string {
				text, err := gateway.LogEnd(ctx, shard.ID)
				require.NoError(t, err)
				return text
			})
		}
		r.complete(
			remote.Result{AttemptID: shards[0].ID, Permit: only("other"), State: jobs.Failed, LogEnd: "foreign"},
			remote.Result{AttemptID: shards[0].ID, State: jobs.Succeeded, LogEnd: "fine"},
			remote.Result{AttemptID: shards[1].ID, State: jobs.Failed, LogEnd: "a\x00b\xff\n"},
			remote.Result{AttemptID: shards[1].ID, State: jobs.Failed, LogEnd: "repeated"},
			remote.Result{AttemptID: shards[2].ID, State: jobs.Canceled, LogEnd: strings.Repeat("x", 1<<20) + "!"},
		)
		r.clock.Advance(time.Hour)
		assert.Equal(t, []string{"", "a\uFFFDb\uFFFD\n", "…" + strings.Repeat("x", 16<<10-4) + "!"}, stored())

		r.clock.Advance(3 * time.Hour)
		r.expect("wide")
		assert.Equal(t, []string{"", "", ""}, stored())
	})
}
