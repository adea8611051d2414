package jobs_test

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

func TestFakeClockFollowsTheStartAndEndOfRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.stop()
		s := jobs.NewScheduler(r.store, jobs.WithClock(r.clock))
		s.Handle("ok", succeed)
		r.clock.Advance(time.Minute) // which must not wait for ever
		r.put(job("nightly", "ok", jobs.Cron("0 2 * * *")))

		running, stop := context.WithCancel(ctx)
		done := make(chan error)
		go func() { done <- s.Run(running) }()
		r.clock.Advance(2 * day)
		stop()
		r.clock.Advance(2 * day)
		require.NoError(t, <-done)
		r.expect("nightly", "2h succeeded", "26h succeeded")
	})
}

func TestSchemasOfOneDatabaseAreApart(t *testing.T) {
	target, err := url.Parse(pgtest.URL(t))
	require.NoError(t, err)
	db, err := sql.Open("pgx", target.String())
	require.NoError(t, err)
	defer db.Close()
	var rigs [2]*rig
	var ids [2]int64
	for i := range rigs {
		schema, query := fmt.Sprint("tenant", i), target.Query()
		_, err := db.Exec("CREATE SCHEMA " + schema)
		require.NoError(t, err)
		query.Set("search_path", schema)
		target.RawQuery = query.Encode()
		rigs[i] = newRig(t, target.String())
		rigs[i].put(jobs.Job{Name: "long", Handler: "sleep", Params: "1h"})
		ids[i] = rigs[i].runNow("long").ID
	}
	require.ErrorIs(t, rigs[0].Cancel(ctx, ids[1]), jobs.ErrNotFound)
	require.NoError(t, rigs[0].Cancel(ctx, ids[0]))
	for i, want := range []jobs.State{jobs.Canceled, jobs.Succeeded} {
		rigs[i].clock.Advance(time.Hour)
		assert.Equal(t, want, rigs[i].getRun(ids[i]).State)
	}
}

func TestLogNamesAMissingHandlerAndAFailedRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.stop()
		r.put(job("typo", "okk", jobs.Cron("0 2 * * *")), job("fine", "ok", jobs.Cron("0 2 * * *")), job("bad", "fail"))
		var log strings.Builder
		r.restart(jobs.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		id := r.runNow("bad").ID
		r.clock.Advance(day)
		r.stop()
		assert.Equal(t, 1, strings.Count(log.String(), "handler="), log.String())
		assert.Contains(t, log.String(), "handler=okk")
		assert.Contains(t, log.String(), fmt.Sprintf("run=%d task=bad", id))
	})
}
