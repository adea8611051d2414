package jobs_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
)

func forTenant(tenant, job string, n int, params string) []jobs.Request {
	return slices.Repeat([]jobs.Request{{Job: job, Tenant: tenant, Params: params}}, n)
}

// tenantStarts tells a job's history as "tenant start", in the order of the starts.
func (r *rig) tenantStarts(job string) []string {
	runs := r.runs(job)
	slices.SortStableFunc(runs, func(a, b jobs.Run) int { return a.Started.Compare(b.Started) })
	return each(runs, func(run jobs.Run) string { return fmt.Sprint(run.Tenant, " ", since(run.Started)) })
}

func perMinute(starts int) jobs.Rate { return jobs.Rate{Starts: starts, Per: time.Minute} }

func TestTenantsTakeTurns(t *testing.T) {
	onEachWayIn(t, func(t *testing.T, r *rig, in wayIn) {
		r.put(jobs.Job{Name: "j", Handler: "sleep", Params: "1m", Concurrency: 1})
		in.enqueue(forTenant("big", "j", 5, "")...)
		r.clock.Advance(time.Second)
		in.enqueue(forTenant(" small ", "j", 2, "")...)
		page, err := r.Requests(ctx, jobs.RequestQuery{Job: "j", Tenant: "small"})
		require.NoError(t, err)
		assert.Len(t, page.Requests, 2)
		r.clock.Advance(time.Hour)
		assert.Equal(t, []string{"big 0s", "big 1m", "small 2m", "big 3m", "small 4m", "big 5m", "big 6m"}, r.tenantStarts("j"))
		assert.Equal(t, 2, r.countRuns(jobs.RunQuery{Tenant: "small"}))
	})
}

func TestEachTenantHasItsOwnLimits(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(
			jobs.Job{Name: "slots", Handler: "sleep", Params: "1m", TenantConcurrency: 2},
			jobs.Job{Name: "rate", Handler: "ok", TenantRate: perMinute(2)},
		)
		for _, name := range []string{"slots", "rate"} {
			r.enqueue(slices.Concat(forTenant("a", name, 5, ""), forTenant("", name, 3, ""))...)
		}
		r.clock.Advance(time.Hour)
		for _, name := range []string{"slots", "rate"} {
			assert.ElementsMatch(t, []string{"a 0s", "a 0s", "a 1m", "a 1m", "a 2m", " 0s", " 0s", " 1m"}, r.tenantStarts(name), name)
		}
	})
}

func TestARateCountsEveryAttemptOfEveryRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var starts []jobs.Duration
		r.handle("timed", func(context.Context, jobs.Run) error {
			starts = append(starts, since(r.clock.Now())/jobs.Duration(time.Minute))
			return errBoom
		})
		r.put(jobs.Job{Name: "j", Handler: "timed", Attempts: 2, Rate: perMinute(1)})
		r.enqueue(jobs.Request{Job: "j"}, jobs.Request{Job: "j", Tenant: "acme"})
		r.runNow("j")
		r.clock.Advance(time.Hour)
		assert.Equal(t, []jobs.Duration{0, 1, 2, 3, 4, 5}, starts)
	})
}

func TestEditsOfLimitsTakeEffectAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for name, limit := range map[string]func(*jobs.Job, int){
			"rate":              func(j *jobs.Job, n int) { j.Rate = perMinute(n) },
			"tenantRate":        func(j *jobs.Job, n int) { j.TenantRate = perMinute(n) },
			"tenantConcurrency": func(j *jobs.Job, n int) { j.TenantConcurrency = n },
		} {
			j := jobs.Job{Name: name, Handler: "sleep", Params: "1h"}
			limit(&j, 1)
			r.put(j)
			r.enqueue(forTenant("acme", name, 5, "")...)
			assert.Equal(t, 1, r.get(name).Running, name)
			limit(&j, 3)
			r.put(j)
			r.clock.Advance(0)
			assert.Equal(t, 3, r.get(name).Running, name)
			r.put(jobs.Job{Name: name, Handler: "sleep", Params: "1h"})
			r.clock.Advance(0)
			assert.Equal(t, 5, r.get(name).Running, name)
		}
	})
}

func TestARaisedLimitFreesMoreTenantsThanThereAreSlots(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const tenants = 8
		limited := jobs.Job{Name: "j", Handler: "sleep", Params: "1h", Concurrency: tenants + 1, TenantConcurrency: 1}
		r.put(limited)
		for i := range tenants {
			r.enqueue(forTenant(fmt.Sprint("tenant", i), "j", 2, "")...)
		}
		r.clock.Advance(time.Minute)
		limited.TenantConcurrency = 2
		r.put(limited)
		r.clock.Advance(0)
		assert.Equal(t, tenants+1, r.get("j").Running)
		r.clock.Advance(day)
		assert.Len(t, r.called(), 2*tenants)
	})
}

func TestLimitsHoldForRemoteWorkers(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		remote.For(r.Scheduler).Handle(handOff)
		r.put(
			jobs.Job{Name: "slots", App: "slots", Handler: "x", TenantConcurrency: 1},
			jobs.Job{Name: "tenantRate", App: "tenantRate", Handler: "x", TenantRate: perMinute(1)},
			jobs.Job{Name: "rate", App: "rate", Handler: "x", Rate: perMinute(2)},
		)
		names := []string{"slots", "tenantRate", "rate"}
		for _, name := range names {
			r.enqueue(slices.Concat(forTenant("a", name, 3, ""), forTenant("b", name, 1, ""))...)
		}
		for range 3 {
			r.clock.Advance(time.Minute)
			for _, held := range r.handedOff(remote.HandedOffQuery{}) {
				_, err := remote.For(r.Scheduler).Complete(ctx, remote.Result{AttemptID: held.ID, State: jobs.Succeeded})
				require.NoError(t, err)
			}
		}
		assert.ElementsMatch(t, []string{"a 0s", "b 0s", "a 1m", "a 2m"}, r.tenantStarts("slots"))
		assert.ElementsMatch(t, []string{"a 0s", "b 0s", "a 1m", "a 2m"}, r.tenantStarts("tenantRate"))
		assert.ElementsMatch(t, []string{"a 0s", "b 0s", "a 1m", "a 1m"}, r.tenantStarts("rate"))
	})
}

func (r *rig) rowsIn(table string) (n int) {
	r.t.Helper()
	require.NoError(r.t, r.app.QueryRow("SELECT count(*) FROM "+table).Scan(&n))
	return n
}

func TestDeletingAJobWithManyTenants(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		j := jobs.Job{Name: "j", Handler: "fail", Attempts: 2, Backoff: jobs.Duration(time.Hour), TenantRate: perMinute(1)}
		r.put(j)
		requests := make([]jobs.Request, 10_500) // more than one transaction drops
		for i := range requests {
			requests[i] = jobs.Request{Job: "j", Tenant: fmt.Sprint(i), At: start.Add(time.Hour)}
		}
		r.enqueue(append(requests, forTenant("retrying", "j", 2, "")...)...)
		require.NoError(t, r.Delete(ctx, "j"))
		assert.Zero(t, r.rowsIn("punctual_requests")+r.rowsIn("punctual_open_runs"))
		assert.LessOrEqual(t, r.rowsIn("punctual_tenants"), 1, "only a tenant whose start still counts against the rate")

		j.Handler = "ok"
		r.put(j)
		r.enqueue(jobs.Request{Job: "j", Tenant: "7"})
		r.clock.Advance(day)
		r.expect("j", "0s canceled", "0s succeeded")
		assert.Zero(t, r.rowsIn("punctual_tenants"))
	})
}

func TestATenantLeavesNothingBehind(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("j", "ok"))
		r.enqueue(jobs.Request{Job: "j", Tenant: "served"}, jobs.Request{Job: "j", Tenant: "withdrawn", Key: "k", At: start.Add(day)})
		r.enqueue(jobs.Request{Job: "j", Tenant: "moved", Key: "k", At: start.Add(day)})
		assert.Equal(t, 1, r.withdraw("j", "k"), "a key is one, whatever the tenant")
		assert.Zero(t, r.rowsIn("punctual_tenants"))
	})
}

func TestRatesAndTenantsOutlastAClockThatWasAhead(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(jobs.Job{Name: "rate", Handler: "ok", Rate: perMinute(1)}, jobs.Job{Name: "tenantRate", Handler: "ok", TenantRate: perMinute(1)})
		r.clock.Jump(year)
		for _, name := range []string{"rate", "tenantRate"} {
			r.enqueue(slices.Concat(forTenant("a", name, 3, ""), forTenant("", name, 3, ""))...)
		}
		require.Len(t, r.called(), 3)
		r.stop()
		r.clock.Jump(-year)
		r.restart()
		r.clock.Advance(time.Minute + time.Second)
		assert.LessOrEqual(t, len(r.called()), 3+2*3, "the rates still hold")
		r.clock.Advance(10 * time.Minute)
		assert.Len(t, r.called(), 12)
	})
}

func TestARateHoldsThroughASmallStepBack(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(jobs.Job{Name: "j", Handler: "ok", TenantRate: perMinute(1)})
		r.enqueue(jobs.Request{Job: "j", Tenant: "a"})
		r.clock.Jump(-time.Hour)
		r.enqueue(jobs.Request{Job: "j", Tenant: "a"}, jobs.Request{Job: "j", Tenant: "b"})
		r.clock.Advance(2 * time.Hour)
		assert.Equal(t, []string{"b -1h", "a 0s", "a 1m"}, r.tenantStarts("j"))
	})
}

func TestMaxBackoff(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		longestWait := func(maxBackoff time.Duration) (longest time.Duration) {
			name := maxBackoff.String()
			r.put(jobs.Job{Name: name, Handler: "fail", Attempts: 12, Backoff: jobs.Duration(time.Minute), MaxBackoff: jobs.Duration(maxBackoff)})
			r.enqueue(jobs.Request{Job: name})
			r.clock.Advance(2 * day)
			attempts := r.attempts(r.runs(name)[0].ID)
			require.Len(t, attempts, 12)
			for i, attempt := range attempts[1:] {
				longest = max(longest, attempt.Started.Sub(attempts[i].Ended))
			}
			return longest
		}
		const jitter = 0.25
		assert.InEpsilon(t, 10*time.Minute, longestWait(0), jitter)
		assert.InEpsilon(t, 2*time.Minute, longestWait(2*time.Minute), jitter)
		assert.InEpsilon(t, 4*time.Hour, longestWait(4*time.Hour), jitter)
	})
}

func TestRatesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"": "", " \r\n": "", "10/s": "10/s", " 500 / 15m\r\n": "500/15m", "10/1s": "10/s", "10/SEC": "10/s", "60/min": "60/m",
		"5/minute": "5/m", "100 per day": "100/24h", "100 Per Hour": "100/h", "3 per 2 weeks": "3/336h", "１０／s": "10/s",
		"1/500ms": "1/500ms", "2/1h30m": "2/1h30m", "10\u00a0per\u00a0second": "10/s",
	} {
		var rate, again jobs.Rate
		if assert.NoError(t, rate.UnmarshalText([]byte(text)), text) {
			assert.Equal(t, want, rate.String(), text)
			require.NoError(t, again.UnmarshalText([]byte(rate.String())))
			assert.Equal(t, rate, again)
		}
	}
	for _, text := range []string{"10", "10/", "/s", "fast", "1.5/s", "10/15", "10/month", "10/s/s", "99999999999999999999/s", "0/0s"} {
		assert.ErrorContains(t, new(jobs.Rate).UnmarshalText([]byte(text)), "is not a rate", text)
	}
}

func TestLimitsOfRatesAndTenantsAreRefusedByName(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		badRates := []jobs.Rate{{Starts: 1}, {Per: time.Second}, perMinute(-1), perMinute(1_000_000 + 1), {Starts: 1, Per: time.Microsecond}, {Starts: 1, Per: 101 * year}}
		for field, bad := range map[string][]jobs.Job{
			"rate":              each(badRates, func(rate jobs.Rate) jobs.Job { return jobs.Job{Rate: rate} }),
			"tenantRate":        each(badRates, func(rate jobs.Rate) jobs.Job { return jobs.Job{TenantRate: rate} }),
			"tenantConcurrency": {{TenantConcurrency: -1}, {TenantConcurrency: 1_000_000 + 1}},
			"maxBackoff":        {{MaxBackoff: -1}, {Backoff: jobs.Duration(time.Hour), MaxBackoff: jobs.Duration(time.Minute)}},
		} {
			for _, j := range bad {
				j.Name, j.Handler = "j", "ok"
				assert.Equal(t, field, fieldOf(t, r.Put(ctx, j)))
			}
		}
		r.put(jobs.Job{Name: "j", Handler: "ok", Rate: jobs.Rate{Starts: 1_000_000, Per: 100 * year}, TenantRate: jobs.Rate{Starts: 1, Per: time.Millisecond}})
		longest := strings.Repeat("t", jobs.MaxTenant)
		r.enqueue(jobs.Request{Job: "j", Tenant: longest})
		assert.Equal(t, longest, r.runs("j")[0].Tenant)

		tx := r.begin()
		defer func() { assert.NoError(t, tx.Rollback()) }()
		for field, err := range map[string]error{
			"requests[0].tenant":    r.EnqueueTx(ctx, tx, jobs.Request{Job: "j", Tenant: longest + "t"}),
			"requests[1].tenant":    r.Enqueue(ctx, jobs.Request{Job: "j"}, jobs.Request{Job: "j", Tenant: "\x00"}),
			"requests[0].keepFirst": r.Enqueue(ctx, jobs.Request{Job: "j", KeepFirst: true}),
			"requests":              r.EnqueueTx(ctx, tx, many("j", jobs.MaxEnqueue+1, "")...),
			"keys":                  r.WithdrawTx(ctx, tx, "j", make([]string, jobs.MaxEnqueue+1)...),
			"tx":                    r.EnqueueTx(ctx, nil, jobs.Request{Job: "j"}),
			"ctx":                   r.SucceedTx(ctx, tx),
		} {
			assert.Equal(t, field, fieldOf(t, err))
		}
	})
}
