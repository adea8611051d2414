package outbox_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/punctual/punctual/internal/seeded"
	"github.com/punctual/punctual/jobs/alert/internal/outbox"
	"github.com/punctual/punctual/jobs/internal/notice"
)

var start = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func at(second int) time.Time { return start.Add(time.Duration(second) * time.Second) }

// simulate adds what each second brings, and returns the seconds of the
// messages and how many notices they stood for.
func simulate(seconds int, jobsFailingAt func(second int) []string) (messages []int, told int) {
	var box outbox.Box
	for second := range seconds {
		for _, job := range jobsFailingAt(second) {
			box.Add(notice.Notice{Event: notice.Failed, Job: job, At: at(second)}, at(second))
		}
		if due := box.Due(at(second)); due != nil {
			messages, told = append(messages, second), told+box.Overflow
			for _, entry := range due {
				told += entry.Count
			}
			box.Sent(due, box.Overflow, at(second))
			box.Pace(at(second))
		}
	}
	return messages, told
}

func names(from, to int) (jobs []string) {
	for i := from; i < to; i++ {
		jobs = append(jobs, fmt.Sprint("job-", i))
	}
	return jobs
}

func TestAJobThatFailsEverySecondMakesFewMessages(t *testing.T) {
	messages, told := simulate(2*3600, func(int) []string { return []string{"a"} })
	assert.Equal(t, []int{1, 11, 71, 371, 1271, 4871}, messages)
	assert.Equal(t, 4872, told)
}

func TestAJobThatFailsEachHourIsToldOfAtOnce(t *testing.T) {
	messages, _ := simulate(4*3600, func(second int) []string { return names(second%3600, 1) })
	assert.Equal(t, []int{1, 3601, 7201, 10801}, messages)
}

func TestManyJobsThatFailTogetherMakeFewMessages(t *testing.T) {
	messages, told := simulate(100, func(second int) []string { return names(second*1000, min(second+1, 1)*1000) })
	assert.Equal(t, []int{1}, messages)
	assert.Equal(t, 1000, told)

	messages, told = simulate(100, func(second int) []string { return names(second*100, min(second+1, 50)*100) })
	assert.LessOrEqual(t, len(messages), 7)
	assert.Equal(t, 5000, told)
}

func TestARecoveryTakesTheFailuresBeforeItAlong(t *testing.T) {
	var box outbox.Box
	box.Add(notice.Notice{Event: notice.Failed, Job: "a", At: at(0)}, at(0))
	box.Sent(box.Due(at(1)), 0, at(1))
	box.Add(notice.Notice{Event: notice.Failed, Job: "a", At: at(2)}, at(2))
	assert.Empty(t, box.Due(at(4)))

	box.Add(notice.Notice{Event: notice.Recovered, Job: "a", At: at(4)}, at(4))
	due := box.Due(at(5))
	require.Len(t, due, 2)
	assert.Equal(t, []string{notice.Failed, notice.Recovered}, []string{due[0].Event, due[1].Event})
}

func TestNoRecoveryIsHeldBackNorTheFailureAfterIt(t *testing.T) {
	for recovery, trouble := range map[string]string{notice.Recovered: notice.Failed, notice.AppRecovered: notice.AppDown} {
		var box outbox.Box
		for i := range 20 {
			now, event := at(i*30), []string{trouble, recovery}[i%2]
			box.Add(notice.Notice{Event: event, App: "a", At: now}, now)
			now = now.Add(time.Second)
			due := box.Due(now)
			require.Len(t, due, 1, "%s, at turn %d", event, i)
			box.Sent(due, 0, now)
			box.Pace(now)
		}
	}
}

func TestRefusedNoticesDoNotDelayTheNext(t *testing.T) {
	var box outbox.Box
	for _, job := range names(0, 8) {
		box.Add(notice.Notice{Event: notice.Failed, Job: job, At: start}, start)
	}
	now := start
	for range 10 {
		now = box.Next()
		assert.Zero(t, box.Failed(box.Due(now), outbox.Refusal{}, now))
	}
	assert.Equal(t, 2*time.Minute, box.Next().Sub(now))

	now = now.Add(5 * time.Second)
	box.Add(notice.Notice{Event: notice.Failed, Job: "next", At: now}, now)
	due := box.Due(now.Add(time.Second))
	require.Len(t, due, 1)
	assert.Equal(t, "next", due[0].Job)
	box.Sent(due, 0, now)
	box.Pace(now)

	now = start.Add(outbox.Patience + time.Second)
	assert.Equal(t, 8, box.Failed(box.Due(now), outbox.Refusal{}, now))
	assert.Zero(t, box.Next())
}

func TestEveryNoticeIsToldOnceAndNoLimitIsPassed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			box         outbox.Box
			added, told int
			calls       []time.Time
			penaltyEnds time.Time
		)
		now := start
		add := func() {
			event := rapid.SampledFrom([]string{notice.Failed, notice.Recovered}).Draw(t, "event")
			box.Add(notice.Notice{Event: event, Job: rapid.SampledFrom(names(0, 9)).Draw(t, "job"), At: now}, now)
			added++
		}
		deliver := func(refusal *outbox.Refusal, meanwhile func()) {
			due := box.Due(now)
			if due == nil {
				return
			}
			calls = append(calls, now)
			require.False(t, now.Before(penaltyEnds))
			require.True(t, len(calls) <= 20 || now.Sub(calls[len(calls)-21]) >= time.Minute, "20 a minute")
			meanwhile()
			if refusal != nil {
				penaltyEnds = now.Add(refusal.Wait)
				box.Failed(due, *refusal, now)
				return
			}
			for _, entry := range due {
				told += entry.Count
			}
			box.Sent(due, 0, now)
			box.Pace(now)
		}
		t.Repeat(map[string]func(*rapid.T){
			"add":            func(*rapid.T) { add() },
			"wait":           func(t *rapid.T) { now = now.Add(time.Duration(rapid.IntRange(1, 5).Draw(t, "s")) * time.Second) },
			"send":           func(*rapid.T) { deliver(nil, func() {}) },
			"send while add": func(*rapid.T) { deliver(nil, add) },
			"refuse": func(t *rapid.T) {
				deliver(&outbox.Refusal{Wait: time.Duration(rapid.IntRange(0, 9).Draw(t, "wait")) * time.Second}, add)
			},
			"store": func(t *rapid.T) {
				stored, err := json.Marshal(box)
				require.NoError(t, err)
				box = outbox.Box{}
				require.NoError(t, json.Unmarshal(stored, &box))
			},
		})
		for next := box.Next(); !next.IsZero(); next = box.Next() {
			if next.After(now) {
				now = next
			}
			deliver(nil, func() {})
		}
		require.Equal(t, added, told)
	})
}
