package alert_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/internal/alerttest"
)

func TestANoticeOutlivesTheProcessThatStoredIt(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		r := newRig(t, target)
		chat := r.chat(everything)
		r.stop()

		r.scheduler = newScheduler(r.store, jobs.WithClock(r.clock)) // a node with no alerts
		r.stop = run(t, r.scheduler, nil)
		r.runNow(jobs.Job{Name: "a", Params: "boom"})
		r.restart("")
		require.NoError(t, r.step(ctx))
		r.restart("")
		assert.Empty(t, chat.Messages())
		r.settle()
		assert.Len(t, chat.Messages(), 1)
	})
}

func TestStormsMakeFewMessages(t *testing.T) {
	t.Parallel()
	r := newRig(t, sqliteFile(t))
	chat := r.chat(everything)
	var list []jobs.Job
	for i := range 1000 {
		list = append(list, jobs.Job{Name: fmt.Sprint("job-", i), Handler: "echo", Params: "boom", Triggers: []jobs.Trigger{jobs.At(r.clock.Now())}})
	}
	r.put(list...)
	r.settle()
	require.Len(t, chat.Messages(), 1)
	assert.Contains(t, chat.Messages()[0], "Punctual: 1000 alerts")
	assert.Contains(t, chat.Messages()[0], consoleURL+"/runs?state=failed")

	r.put(jobs.Job{Name: "restless", Handler: "echo", Params: "boom", Triggers: []jobs.Trigger{jobs.Every(time.Second)}})
	r.pass(90*time.Second, 2*time.Second)
	require.Len(t, chat.Messages(), 4)
	assert.Regexp(t, `\[60 times\]\n`+consoleURL+`/runs/\d+$`, chat.Messages()[3])
}

func TestAFailingChannelShowsAndCatchesUpOnceMended(t *testing.T) {
	r := newRig(t, sqliteFile(t))
	chat := alerttest.NewChat(t, "dingtalk")
	channel := alert.Channel{Name: "ops", Kind: alert.DingTalk, Default: true, URL: chat.URL, Secret: "wrong-key"}
	require.NoError(t, r.PutChannel(ctx, channel))
	r.runNow(jobs.Job{Name: "a", Params: "boom"})
	r.pass(50*time.Second, 10*time.Second)

	info := r.info("ops")
	assert.Equal(t, []int{1, 1}, []int{info.Waiting, info.Failing})
	assert.Contains(t, info.Problem(), "sign not match")
	assert.Greater(t, len(info.Deliveries), 2)
	assert.Equal(t, 1, strings.Count(r.log.String(), "cannot deliver an alert"))
	shown, err := json.Marshal(info)
	require.NoError(t, err)
	assert.NotRegexp(t, alerttest.Token+"|wrong-key", string(shown)+r.log.String())

	channel.URL, channel.Secret = "", chat.Key
	require.NoError(t, r.PutChannel(ctx, channel))
	r.clock.Advance(0)
	assert.Len(t, chat.Messages(), 1)
	assert.Zero(t, r.info("ops").Waiting)
	assert.Empty(t, r.info("ops").Problem())
}

func TestTextThatAServiceObjectsToIsLeftOut(t *testing.T) {
	r := newRig(t, sqliteFile(t))
	chat := r.chat(alert.Channel{Name: "ops", Kind: alert.DingTalk, Default: true})
	failed := r.runNow(jobs.Job{Name: "a", Params: "GET https://unsafe.example: 500"})
	r.pass(10*time.Second, 2*time.Second)
	assert.Equal(t, []string{fmt.Sprintf("Punctual\n\nJob a failed (run %d, attempt 1)", failed.ID)}, chat.Messages())
}

func TestTheFixedWebhookPostsEachFailureAndRefusalsDelayNoOther(t *testing.T) {
	type body struct {
		Event, Text, URL string
		Run              jobs.Run
	}
	accepted := make(chan body, 20)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var b body
		assert.NoError(t, json.NewDecoder(request.Body).Decode(&b))
		if strings.HasPrefix(b.Run.Job, "refused") {
			_, _ = io.WriteString(w, `{"errcode":310000,"errmsg":"keywords not in content"}`)
		} else {
			accepted <- b
		}
	}))
	defer server.Close()
	r := newRig(t, sqliteFile(t))
	r.restart(server.URL)
	for i := range 8 {
		r.runNow(jobs.Job{Name: fmt.Sprint("refused-", i), Params: "boom"})
	}
	r.settle()
	first := r.runNow(jobs.Job{Name: "a", Params: "no rows\nat line 2", Channels: []string{alert.None}})
	r.runNow(jobs.Job{Name: "b", Params: "boom"})
	r.runNow(jobs.Job{Name: "b"})
	r.settle()

	require.Len(t, accepted, 2)
	got := <-accepted
	want, err := r.scheduler.GetRun(ctx, first.ID)
	require.NoError(t, err)
	want.Params = ""
	assert.Equal(t, body{"run.failed", fmt.Sprintf("Job a failed (run %d, attempt 1): no rows", first.ID), linkTo(first), want}, got)
	assert.Equal(t, 8, r.info(alert.FixedWebhook).Failing)
}

func TestAJobsAlertsArriveInOrderThoughOneWasRefused(t *testing.T) {
	t.Parallel()
	var refusing atomic.Bool
	accepted := make(chan string, 20)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var body struct{ Event, Job string }
		assert.NoError(t, json.NewDecoder(request.Body).Decode(&body))
		if refusing.Load() && body.Job == "a" && body.Event == "run.failed" {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		accepted <- body.Job + " " + body.Event
	}))
	defer server.Close()
	r := newRig(t, sqliteFile(t))
	require.NoError(t, r.PutChannel(ctx, alert.Channel{Name: "ops", Kind: alert.Webhook, URL: server.URL, Default: true}))
	refusing.Store(true)
	r.runNow(jobs.Job{Name: "a", Params: "boom"})
	r.settle()
	r.runNow(jobs.Job{Name: "a"})
	r.runNow(jobs.Job{Name: "b", Params: "boom"})
	r.pass(20*time.Second, 5*time.Second)
	refusing.Store(false)
	r.pass(time.Minute, 20*time.Second)

	require.Len(t, accepted, 3)
	assert.Equal(t, []string{"b run.failed", "a run.failed", "a job.recovered"}, []string{<-accepted, <-accepted, <-accepted})
}

func TestAJobThatFlapsHasEachRecoveryToldAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, sqliteFile(t))
	chat := r.chat(everything)
	for i := range 6 {
		r.runNow(jobs.Job{Name: "a", Params: []string{"boom", ""}[i%2]})
		r.pass(2*time.Second, time.Second)
		require.Len(t, chat.Messages(), i+1)
		r.clock.Advance(4 * time.Second)
	}
	assert.Contains(t, chat.Messages()[5], "has recovered")
}

func TestDeliveriesAreNoJobsOfTheUsers(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		var heard atomic.Int32
		r := newRig(t, target, jobs.WithListener(func(e facade.Event) {
			if e.Task != "a" {
				heard.Add(1)
			}
		}))
		require.NoError(t, r.PutChannel(ctx, alert.Channel{Name: "ops", Kind: alert.Slack, Default: true, URL: alerttest.NewChat(t, "slack").URL + "x"}))
		r.runNow(jobs.Job{Name: "a", Params: "boom"})
		r.settle()
		require.Equal(t, 1, r.info("ops").Failing)

		page, err := r.scheduler.List(ctx, jobs.JobQuery{})
		require.NoError(t, err)
		assert.Len(t, page.Jobs, 1)
		runs, err := r.scheduler.Runs(ctx, jobs.RunQuery{})
		require.NoError(t, err)
		assert.Len(t, runs.Runs, 1)
		counts, err := r.scheduler.Counts(ctx, nil)
		require.NoError(t, err)
		assert.Equal(t, jobs.Counts{Jobs: 1, Failing: 1}, counts)
		nodes, err := r.scheduler.Nodes(ctx)
		require.NoError(t, err)
		assert.Equal(t, []string{"echo", "sleep"}, nodes[0].Handlers)
		assert.Zero(t, heard.Load())
		assert.ErrorIs(t, r.scheduler.Enqueue(ctx, jobs.Request{Job: "\talerts"}), jobs.ErrNotFound)
	})
}

func TestOneOfSeveralProcessesSendsAndAHungChannelHoldsUpNothing(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		calls.Add(1)
		_, _ = io.Copy(io.Discard, request.Body)
		<-request.Context().Done()
	}))
	defer hung.Close()
	chat, target := alerttest.NewChat(t, "wecom"), pgtest.URL(t)

	var stops []func()
	var alerts *alert.Alerts
	var scheduler *jobs.Scheduler
	for range 3 {
		var err error
		scheduler = newScheduler(openStore(t, target))
		alerts, err = alert.New(ctx, scheduler, alert.Config{})
		require.NoError(t, err)
		stops = append(stops, run(t, scheduler, alerts))
	}
	require.NoError(t, alerts.PutChannel(ctx, alert.Channel{Name: "a hung one", Kind: alert.Slack, Default: true, URL: hung.URL}))
	require.NoError(t, alerts.PutChannel(ctx, alert.Channel{Name: "ops", Kind: alert.WeCom, Default: true, URL: chat.URL}))
	for i, name := range []string{"first", "second"} {
		require.NoError(t, scheduler.Put(ctx, jobs.Job{Name: name, Handler: "echo", Params: "boom", Triggers: []jobs.Trigger{jobs.At(time.Now())}}))
		require.Eventually(t, func() bool { return len(chat.Messages()) > i }, time.Minute, 20*time.Millisecond)
	}
	info, err := alerts.Channel(ctx, "a hung one")
	require.NoError(t, err)
	assert.Equal(t, 2, info.Waiting)
	assert.LessOrEqual(t, int(calls.Load()), 1+len(info.Deliveries), "one at a time")
	for _, stop := range stops {
		stop()
	}
	assert.Len(t, chat.Messages(), 2)
}
