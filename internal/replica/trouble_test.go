package replica_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/facade"
)

func TestWaitingForAClaimHoldsNoWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const tasks, workers = 30, 4
		f, server := newFleet(t, nil), defaultRedis()
		var runs atomic.Int32
		for range 3 {
			f.join(server, 0, facade.WithWorkers(workers))
		}
		for _, s := range f.replicas {
			var inside atomic.Int32
			for i := range tasks {
				_, err := s.AddEvery(time.Minute, facade.Func(func() {
					assert.LessOrEqual(t, int(inside.Add(1)), workers)
					defer inside.Add(-1)
					runs.Add(1)
					time.Sleep(500 * ms)
				}), facade.Name(fmt.Sprint("task-", i)))
				require.NoError(t, err)
			}
		}
		f.stopAfter(2*time.Minute + sec)
		assert.EqualValues(t, 2*tasks, runs.Load())
		assert.Empty(t, f.failures)
	})
}

func TestATaskCanShutDownWhileAnotherWaitsForItsWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, nil)
		f.join(defaultRedis(), 0, facade.WithWorkers(1))
		s := f.replicas[0]
		var runs atomic.Int32
		for _, name := range []string{"a", "b"} {
			_, err := s.AddEvery(time.Minute, func(ctx context.Context) error {
				runs.Add(1)
				time.Sleep(sec)
				return s.Shutdown(ctx)
			}, facade.Name(name))
			require.NoError(t, err)
		}
		<-s.Done()
		f.stopAfter(0)
		assert.EqualValues(t, 2, runs.Load())
	})
}

func TestAFailedUnlockIsToldAndTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := newGorm(0, 0, 250*ms)
		f := newFleet(t, table, 0, sec)
		f.every(time.Minute, 10*sec)
		time.Sleep(2*time.Minute + 8500*ms) // the run ends a second before or at 2:10
		table.setDown(true)
		time.Sleep(2 * sec)
		table.setDown(false)
		f.stopAfter(3 * time.Minute)
		assert.Len(t, f.runs, 5)
		f.expectTold(`Unlock of "a" failed`, errDown.Error())
		assert.Empty(t, table.running())
	})
}

func TestACleanShutdownLeavesNoRowThatIsNeverSwept(t *testing.T) {
	for _, upFor := range []time.Duration{0, 3 * ms, 3 * sec, 11 * sec, 5*time.Minute + sec} {
		inBubble(t, fmt.Sprint(upFor), func(t *testing.T) {
			table := newGorm(0, 0, 250*ms)
			f := newFleet(t, table, 0)
			f.every(10*sec, 0)
			time.Sleep(upFor)
			require.NoError(t, f.replicas[0].Shutdown(t.Context()))
			assert.Empty(t, table.running())
			f.stopAfter(0)
		})
	}
}

func TestAShutdownThatIsCutShortKeepsItsClaimsAndSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := newGorm(0, 0, 250*ms)
		f := newFleet(t, table, 0, -4*sec)
		time.Sleep(10 * sec)
		f.every(time.Minute, 0)
		time.Sleep(111 * sec) // the slower replica has yet to ask for 2:00
		ctx, cancel := context.WithTimeout(t.Context(), sec)
		defer cancel()
		require.NoError(t, f.replicas[0].Shutdown(ctx))
		f.stopAfter(10 * sec)
		assert.Len(t, f.runs, 2)
		assert.Contains(t, f.log.String(), "shutdown leaves locks behind")
	})
}

func TestAShutdownDoesNotWaitForLocksThatExpire(t *testing.T) {
	for _, expiry := range []time.Duration{8 * sec, time.Minute} {
		inBubble(t, fmt.Sprint(expiry), func(t *testing.T) {
			f := newFleet(t, newRedis(expiry, 32), 0)
			f.every(time.Minute, 0)
			time.Sleep(2*time.Minute + sec)
			began := time.Now()
			require.NoError(t, f.replicas[0].Shutdown(t.Context()))
			assert.Zero(t, time.Since(began))
			f.stopAfter(0)
			assert.Empty(t, f.failures)
		})
	}
}

func TestASlowLockerIsJudgedByItsLocksAlone(t *testing.T) {
	for _, roundTrip := range []time.Duration{200 * ms, 500 * ms, sec, 1500 * ms, 2 * sec} {
		for _, expiry := range []time.Duration{5 * sec, 8 * sec} {
			inBubble(t, fmt.Sprint(roundTrip, expiry), func(t *testing.T) {
				server := newRedis(expiry, 32)
				server.latency = roundTrip
				f := newFleet(t, server, 0, 3*sec)
				f.every(time.Minute, 20*sec)
				f.stopAfter(5*time.Minute + 10*sec)
				if expiry < 8*sec {
					assert.Empty(t, f.runs)
					f.expectTold("granted a key again")
				} else {
					assert.Len(t, f.runs, 5)
					assert.Empty(t, f.failures)
				}
			})
		}
	}
}

func TestAReplicaOnTrialLetsProvenOnesClaimFirst(t *testing.T) {
	for _, ahead := range []time.Duration{200 * ms, sec} {
		inBubble(t, fmt.Sprint(ahead), func(t *testing.T) {
			server := defaultRedis()
			f := newFleet(t, server, 0, 0)
			f.every(time.Minute, 0)
			time.Sleep(59*sec - ahead)
			f.join(server, ahead)
			_, err := f.replicas[2].AddEvery(time.Minute, f.task(2, 0), facade.Name("a"))
			require.NoError(t, err)
			f.stopAfter(20 * sec)
			require.Len(t, f.runs, 1)
			assert.WithinDuration(t, f.runs[0].planned, f.runs[0].began, 10*ms)
		})
	}
}

func TestReplicasThatAreAllOnTrialLoseNoTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(59 * sec)
		f := newFleet(t, defaultRedis(), 0, 200*ms)
		f.every(time.Minute, 0)
		f.stopAfter(20 * sec)
		assert.Len(t, f.runs, 1)
	})
}
