package alert_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/internal/alerttest"
	"github.com/punctual/punctual/jobs/internal/remote"
)

func TestAJobsChannelsComeBeforeItsAppsAndTheDefault(t *testing.T) {
	r := newRig(t, sqliteFile(t))
	remote.For(r.scheduler).Handle(func(context.Context, *remote.Dispatch) error { return errors.New("boom") })
	r.live = []string{"billing", "shop"}
	chats := map[string]*alerttest.Chat{"ops": r.chat(everything)}
	for _, name := range []string{"team", "own"} {
		chats[name] = r.chat(alert.Channel{Name: name})
	}
	require.NoError(t, r.SetAppChannels(ctx, "billing", "team"))
	assert.ErrorContains(t, r.SetAppChannels(ctx, "shop", "own", "typo"), `channels[1]: there is no channel "typo"`)

	for _, job := range []jobs.Job{
		{Name: "plain"},
		{Name: "of-shop", App: "shop"},
		{Name: "of-billing", App: "billing"},
		{Name: "with-own", App: "billing", Channels: []string{"own"}},
		{Name: "with-typo", App: "billing", Channels: []string{"own", "typo"}},
		{Name: "silent", Channels: []string{"None"}},
	} {
		job.Params = "boom"
		r.runNow(job)
	}
	r.settle()
	for channel, want := range map[string][]string{"ops": {"plain", "of-shop"}, "team": {"of-billing", "with-typo"}, "own": {"with-own", "with-typo"}} {
		all := strings.Join(chats[channel].Messages(), "\n")
		assert.Equal(t, len(want), strings.Count(all, " failed "), all)
		for _, job := range want {
			assert.Contains(t, all, "Job "+job+" failed")
		}
	}
	assert.Contains(t, chats["team"].Messages()[0], `[there is no channel "typo"]`)
}

func TestLossNamesWhoWouldHearNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, sqliteFile(t))
	r.chat(alert.Channel{Name: "team"})
	r.chat(alert.Channel{Name: "own"})
	require.NoError(t, r.SetAppChannels(ctx, "billing", "team"))
	require.NoError(t, r.SetAppChannels(ctx, "shop", "team", "own"))
	r.put(
		jobs.Job{Name: "by-app", App: "billing", Handler: "h"},
		jobs.Job{Name: "by-name", Handler: "h", Channels: []string{"team"}},
		jobs.Job{Name: "elsewhere", App: "billing", Handler: "h", Channels: []string{"own"}},
		jobs.Job{Name: "unheard", Handler: "h"},
	)
	lossWithout := func(name string) alert.Loss {
		loss, err := r.LossWithout(ctx, name)
		require.NoError(t, err)
		return loss
	}
	want := alert.Loss{Apps: []string{"billing"}, Jobs: []string{"by-app", "by-name"}}
	assert.Equal(t, want, lossWithout("team"))
	r.chat(alert.Channel{Name: "ops", Default: true, Events: []alert.Event{alert.RunStuck}})
	assert.Equal(t, want, lossWithout("team"), "the default channel does not hear of failures")
	r.chat(everything)
	assert.Equal(t, alert.Loss{Apps: []string{}, Jobs: []string{}}, lossWithout("team"))
	assert.Equal(t, []string{"unheard"}, lossWithout("ops").Jobs)
}

func TestAJobCanNameAnAddress(t *testing.T) {
	t.Parallel()
	r, server := newRig(t, sqliteFile(t)), alerttest.NewMailServer(t, alerttest.StartTLS)
	require.NoError(t, r.PutChannel(ctx, alert.Channel{
		Name: "mail", Kind: " E-Mail ", URL: strings.TrimPrefix(server.URL, "smtp://"), Username: "punctual", Secret: alerttest.Password,
		From: "punctual@example.com", To: []string{"ops@example.com"}, AnyAddress: true,
	}))
	r.runNow(jobs.Job{Name: "a", Params: "boom", Channels: []string{"ann@example.com"}})
	r.settle()
	require.Len(t, r.info("mail").Deliveries, 1)
	require.Empty(t, r.info("mail").Problem())
	letter := server.Next(t)
	assert.Equal(t, []string{"ann@example.com"}, letter.To)
	assert.Contains(t, letter.Text, "Subject: Punctual: Job a failed")
}

func TestBadChannelsAreRefusedWithoutTheirSecrets(t *testing.T) {
	r := newRig(t, sqliteFile(t))
	const url = "https://chat.example/s3cret"
	mail := func(change func(*alert.Channel)) alert.Channel {
		c := alert.Channel{Name: "m", Kind: alert.Email, URL: "smtp://mail.example", From: "a@example.com", To: []string{"b@example.com"}}
		change(&c)
		return c
	}
	for _, c := range []struct {
		want    string
		channel alert.Channel
	}{
		{"name", alert.Channel{Kind: alert.Slack, URL: url}},
		{"name", alert.Channel{Name: "NONE", Kind: alert.Slack, URL: url}},
		{"name", alert.Channel{Name: alert.FixedWebhook, Kind: alert.Slack, URL: url}},
		{"kind", alert.Channel{Name: "a", URL: url}},
		{"kind", alert.Channel{Name: "a", Kind: "pager", URL: url}},
		{"url", alert.Channel{Name: "a", Kind: alert.Slack}},
		{"url", alert.Channel{Name: "a", Kind: alert.Slack, URL: "https://chat.example/%s3cret"}},
		{"secret", alert.Channel{Name: "a", Kind: alert.Slack, URL: url, Secret: "s3cret"}},
		{"events[0]", alert.Channel{Name: "a", Kind: alert.Slack, URL: url, Events: []alert.Event{"run.exploded"}}},
		{"url", mail(func(c *alert.Channel) { c.URL = "smtp://u:s3cret@mail.example" })},
		{"from", mail(func(c *alert.Channel) { c.From = "" })},
		{"to[0]", mail(func(c *alert.Channel) { c.To = []string{"b@example.com\r\nBcc: eve@example.com"} })},
		{"secret", mail(func(c *alert.Channel) { c.Username = "u" })},
	} {
		var fault *jobs.FieldError
		require.ErrorAs(t, r.PutChannel(ctx, c.channel), &fault, c.want)
		assert.Equal(t, c.want, fault.Field, fault)
		assert.NotContains(t, fault.Error(), "s3cret")
	}
}

func TestASecretIsKeptOnlyWithItsURL(t *testing.T) {
	r := newRig(t, sqliteFile(t))
	chat := r.chat(alert.Channel{Name: "ops", Kind: alert.Feishu})
	require.NoError(t, r.PutChannel(ctx, r.info("ops").Channel))
	delivery, err := r.Test(ctx, "ops")
	require.NoError(t, err)
	assert.Empty(t, delivery.Problem)
	assert.Len(t, chat.Messages(), 1)

	assert.ErrorIs(t, r.CreateChannel(ctx, r.info("ops").Channel), jobs.ErrConflict)
	require.NoError(t, r.PutChannel(ctx, alert.Channel{Name: "ops", Kind: alert.Feishu, URL: chat.URL}))
	assert.False(t, r.info("ops").HasSecret)
	delivery, err = r.Test(ctx, "ops")
	require.NoError(t, err)
	assert.Contains(t, delivery.Problem, "19021")

	require.NoError(t, r.DeleteChannel(ctx, "ops"))
	_, err = r.Test(ctx, "ops")
	assert.ErrorIs(t, err, jobs.ErrNotFound)
}
