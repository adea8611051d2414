package jobs_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/jobs"
)

// A requestModel is one job's requests as the manual describes them.
type requestModel struct {
	slots   int
	waiting []modelRequest
	running []modelRequest
	started map[string]int // the tick, by parameters
}

type modelRequest struct {
	key, params string
	at, length  int // at becomes the end once it runs
}

func (m *requestModel) remove(key string) (removed int) {
	before := len(m.waiting)
	m.waiting = slices.DeleteFunc(m.waiting, func(w modelRequest) bool { return key != "" && w.key == key })
	return before - len(m.waiting)
}

func (m *requestModel) settle(now int) {
	m.running = slices.DeleteFunc(m.running, func(r modelRequest) bool { return r.at <= now })
	slices.SortFunc(m.waiting, func(a, b modelRequest) int { return a.at - b.at })
	m.waiting = slices.DeleteFunc(m.waiting, func(w modelRequest) bool {
		inUse := slices.ContainsFunc(m.running, func(r modelRequest) bool { return w.key != "" && r.key == w.key })
		if w.at > now || inUse || len(m.running) == m.slots {
			return false
		}
		m.started[w.params], w.at = now, now+w.length
		m.running = append(m.running, w)
		return true
	})
}

// pass settles at each time at which something is due or ends.
func (m *requestModel) pass(now, until int) {
	for m.settle(now); now < until; m.settle(now) {
		next := until
		for _, r := range slices.Concat(m.waiting, m.running) {
			if r.at > now {
				next = min(next, r.at)
			}
		}
		now = next
	}
}

// No two requests are due or end at one time, so that their order is defined.
func TestRequestsFollowTheModel(t *testing.T) {
	t.Parallel()
	r := newRig(t, filepath.Join(t.TempDir(), "jobs.db"))
	const steps = 10
	const ticksPerStep = 32 << steps // above any sum of the small offsets below
	round := 0
	r.handle("timed", func(ctx context.Context, run jobs.Run) error {
		ticks, _ := strconv.Atoi(run.Params)
		return executor.Sleep(ctx, time.Duration(ticks)*time.Millisecond)
	})
	rapid.Check(t, func(t *rapid.T) {
		round++
		m := requestModel{slots: rapid.IntRange(1, 3).Draw(t, "slots"), started: map[string]int{}}
		name, origin, now := fmt.Sprint("job", round), r.Now(), 0
		require.NoError(t, r.Put(ctx, jobs.Job{Name: name, Handler: "timed", Concurrency: m.slots}))
		pass := func(ticks int) {
			r.clock.Advance(time.Duration(ticks) * time.Millisecond)
			m.pass(now, now+ticks)
			now += ticks
		}
		for step := range steps {
			key := rapid.SampledFrom([]string{"", "a", "b", "c"}).Draw(t, "key")
			w := modelRequest{
				key:    key,
				at:     now + rapid.IntRange(-2, 3).Draw(t, "in")*ticksPerStep + step,
				length: rapid.IntRange(0, 4).Draw(t, "length")*ticksPerStep + 16<<step,
			}
			w.params = strconv.Itoa(w.length)
			request := jobs.Request{Job: name, Key: key, Params: w.params, At: origin.Add(time.Duration(w.at) * time.Millisecond)}
			removed := m.remove(key)
			if add := rapid.SampledFrom([]func(...jobs.Request){r.enqueue, r.enqueue, r.commit, nil}).Draw(t, "add"); add != nil {
				add(request)
				m.waiting = append(m.waiting, w)
			} else {
				require.Equal(t, removed, r.withdraw(name, key))
			}
			pass(rapid.IntRange(0, 2).Draw(t, "pass") * ticksPerStep)
			require.Equal(t, len(m.waiting), r.get(name).Requests)
			require.Equal(t, len(m.running), r.get(name).Running)
		}
		pass(8 * steps * ticksPerStep)
		started := map[string]int{}
		for _, run := range r.runs(name) {
			require.Equal(t, jobs.Succeeded, run.State)
			require.NotContains(t, started, run.Params)
			started[run.Params] = int(run.Started.Sub(origin).Milliseconds())
		}
		require.Equal(t, m.started, started)
	})
}
