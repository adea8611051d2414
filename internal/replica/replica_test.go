package replica_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
)

const ms = time.Millisecond

var fitBackEnds = map[string]func() backEnd{
	"redis by default":      func() backEnd { return defaultRedis() },
	"redis with one try":    func() backEnd { return newRedis(8*sec, 1) },
	"redis for a minute":    func() backEnd { return newRedis(time.Minute, 1) },
	"redis that waits on":   func() backEnd { return newRedis(20*sec, 1000) },
	"redis that is far":     func() backEnd { r := defaultRedis(); r.latency = 60 * ms; return r },
	"gorm as it is advised": func() backEnd { return newGorm(0, 0, 250*ms) },
}

func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestFitLockersRunEachTimeOnce(t *testing.T) {
	for name, newBackEnd := range fitBackEnds {
		for _, c := range []struct {
			period, takes, skew time.Duration
			least               int // runs in 30 periods
		}{
			{4 * sec, 0, 0, 29},
			{10 * sec, 0, 4 * sec, 30},
			{10 * sec, 0, 1100 * ms, 30},
			{time.Minute, 45 * sec, 5 * sec, 30},
			{15 * sec, 20 * sec, 0, 20},
			{15 * sec, 100 * sec, 3 * sec, 4},
		} {
			inBubble(t, fmt.Sprint(name, c), func(t *testing.T) {
				f := newFleet(t, newBackEnd(), 0, c.skew, c.skew/2)
				f.every(c.period, c.takes)
				f.stopAfter(30*c.period + sec)
				assert.GreaterOrEqual(t, len(f.runs), c.least)
				assert.Empty(t, f.failures)
			})
		}
	}
}

func TestAnyFleetKeepsThePromise(t *testing.T) {
	for seed := range uint64(60) {
		inBubble(t, fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
			f, server := newFleet(t, nil), newRedis(sec+upTo(20*sec), 1+random.IntN(2)*31)
			for range 2 + random.IntN(4) {
				f.join(server, upTo(facade.MaxClockSkew))
				time.Sleep(upTo(3 * sec))
			}
			overlap := []facade.TaskOption{nil, facade.SkipOverlap(), facade.RunAllMissed(), facade.Jitter(20 * sec)}[random.IntN(4)]
			f.every(sec+upTo(20*sec), upTo(30*sec), overlap)
			f.stopAfter(5 * time.Minute)
			if server.expiry >= 8*sec || len(f.failures) == 0 {
				assert.NotEmpty(t, f.runs)
				assert.Empty(t, f.failures)
			} else {
				f.expectTold("WithExpiry")
			}
		})
	}
}

type lockerFunc func(context.Context, string) (gocron.Lock, error)

func (f lockerFunc) client(time.Duration) gocron.Locker { return f }

func (f lockerFunc) Lock(ctx context.Context, key string) (gocron.Lock, error) { return f(ctx, key) }

func TestUnfitLockersRunNothingAndSayWhy(t *testing.T) {
	const day = 24 * time.Hour
	grantsAll := func(context.Context, string) (gocron.Lock, error) { return unlocker(func() error { return nil }), nil }
	for name, c := range map[string]struct {
		backEnd
		cause, setting string
	}{
		"gorm by default":          {newGorm(sec, day, 5*sec), "granted a key again", "WithJobIdentifier"},
		"gorm by the minute":       {newGorm(time.Minute, day, 5*sec), "still taken", "WithJobIdentifier"},
		"gorm with one identifier": {newGorm(0, day, 5*sec), "still taken", "WithTTL(0)"},
		"redis for 5 s":            {newRedis(5*sec, 32), "granted a key again", "WithExpiry"},
		"one that grants all":      {lockerFunc(grantsAll), "granted a key again", "must last"},
		"one that panics":          {lockerFunc(func(context.Context, string) (gocron.Lock, error) { panic("no table") }), "no table", "tables"},
	} {
		inBubble(t, name, func(t *testing.T) {
			f := newFleet(t, c.backEnd, 0, 1100*ms)
			f.every(10*sec, 0, facade.Immediately())
			local, err := f.replicas[0].AddEvery(time.Minute, facade.Func(func() {}), facade.Local())
			require.NoError(t, err)
			f.stopAfter(5*time.Minute + sec)
			assert.Empty(t, f.runs)
			assert.Equal(t, 5, local.Info().Runs)
			f.expectTold(c.cause, c.setting)
		})
	}
}

func TestAnOutageIsToldAndPasses(t *testing.T) {
	for name, upFor := range map[string]time.Duration{"from the start": 0, "during the trial": 3 * sec, "later": 90 * sec} {
		inBubble(t, name, func(t *testing.T) {
			server := defaultRedis()
			server.setDown(upFor == 0)
			f := newFleet(t, server, 0, sec)
			f.every(time.Minute, 0)
			time.Sleep(upFor)
			server.setDown(true)
			time.Sleep(150*sec - upFor)
			server.setDown(false)
			f.stopAfter(3 * time.Minute)
			f.expectTold("nobody holds")
			assert.Len(t, f.runs, 3+int(upFor/time.Minute))
		})
	}
}

func TestARunIsCanceledBeforeItsLockRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := defaultRedis()
		f := newFleet(t, server, 0)
		f.every(time.Minute, time.Hour, facade.Limit(1))
		time.Sleep(10 * time.Minute)
		server.setDown(true)
		outage := time.Now()
		f.stopAfter(time.Minute)
		require.Len(t, f.runs, 1)
		assert.WithinRange(t, f.runs[0].ended, outage.Add(4*sec), outage.Add(7*sec))
		f.expectTold("could not be renewed")
	})
}

func TestALateReplicaRunsOnlyWhileAnEarlierClaimWouldLast(t *testing.T) {
	for _, c := range []struct {
		expiry, late time.Duration
		runs         int
	}{{8 * sec, 2 * sec, 1}, {8 * sec, 3 * sec, 0}, {time.Minute, 50 * sec, 1}, {time.Minute, 56 * sec, 0}} {
		inBubble(t, fmt.Sprint(c), func(t *testing.T) {
			f := newFleet(t, nil)
			f.join(newRedis(c.expiry, 32), 0, facade.WithWorkers(1))
			_, err := f.replicas[0].AddDelay(time.Hour-sec, func(ctx context.Context) error { return executor.Sleep(ctx, sec+c.late) })
			require.NoError(t, err)
			f.every(time.Hour, 0)
			f.stopAfter(90 * time.Minute)
			assert.Len(t, f.runs, c.runs)
			if c.runs == 0 {
				assert.Contains(t, f.log.String(), "run skipped")
			}
		})
	}
}

func TestAFixedDelayRestsInFull(t *testing.T) {
	for name, newBackEnd := range fitBackEnds {
		for _, takes := range []time.Duration{sec, 55 * sec, 130 * sec} {
			inBubble(t, fmt.Sprint(name, takes), func(t *testing.T) {
				f := newFleet(t, newBackEnd(), 0, 4*sec, 2*sec)
				f.fixedDelay(time.Minute, takes)
				f.stopAfter(20 * time.Minute)
				require.Greater(t, len(f.runs), 5)
				for _, rest := range f.rests() {
					assert.True(t, rest >= time.Minute && rest < 61*sec, "rested for %v", rest)
				}
				assert.Empty(t, f.failures)
			})
		}
	}
}

func TestAFixedDelayMovesOnWhenItsReplicaStopsRunningIt(t *testing.T) {
	for name, leave := range map[string]func(*facade.Schedule){
		"pause":    (*facade.Schedule).Pause,
		"stop":     (*facade.Schedule).Stop,
		"shutdown": func(s *facade.Schedule) { _ = s.Shutdown(context.Background()) },
	} {
		inBubble(t, name, func(t *testing.T) {
			f := newFleet(t, newGorm(0, 0, 250*ms), 0, 0)
			f.fixedDelay(time.Minute, sec)
			time.Sleep(90 * sec)
			f.mu.Lock()
			first := f.runs[0].replica
			f.mu.Unlock()
			leave(f.replicas[first])
			f.stopAfter(2 * time.Minute)
			require.Greater(t, len(f.runs), 1)
			assert.NotEqual(t, first, f.runs[1].replica)
		})
	}
}

func TestShutdownDoesNotWaitPastItsContextForTheLocker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hangs atomic.Bool
		server := defaultRedis().client(0)
		f := newFleet(t, lockerFunc(func(ctx context.Context, key string) (gocron.Lock, error) {
			lock, err := server.Lock(ctx, key)
			return unlocker(func() error {
				if hangs.Load() {
					time.Sleep(10 * sec)
				}
				return lock.Unlock(ctx)
			}), err
		}), 0)
		f.fixedDelay(time.Minute, 0)
		time.Sleep(90 * sec)
		hangs.Store(true)
		ctx, cancel := context.WithTimeout(t.Context(), sec)
		defer cancel()
		began := time.Now()
		assert.NoError(t, f.replicas[0].Shutdown(ctx))
		assert.Equal(t, sec, time.Since(began))
		f.stopAfter(0)
	})
}
