package ops

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/records"
)

func (a Actor) Channels(ctx context.Context) ([]alert.ChannelInfo, error) {
	if a.center == nil {
		return nil, nil
	}
	return a.center.Alerts().Channels(ctx)
}

func (a Actor) Channel(ctx context.Context, name string) (alert.ChannelInfo, error) {
	return a.center.Alerts().Channel(ctx, name)
}

// ChannelNames lists the names that a job can give, which every user may know.
func (a Actor) ChannelNames(ctx context.Context) ([]string, error) {
	channels, err := a.Channels(ctx)
	names := each.Map(channels, func(c alert.ChannelInfo) string { return c.Name })
	return slices.DeleteFunc(names, func(name string) bool { return name == alert.FixedWebhook }), err
}

func (a Actor) CreateChannel(ctx context.Context, channel alert.Channel) error {
	if err := a.recordIfDone(ctx, a.center.Alerts().CreateChannel(ctx, channel), "created channel", channel.Name, ""); err != nil {
		return err
	}
	return a.restampChannel(ctx, channel.Name)
}

func (a Actor) PutChannel(ctx context.Context, channel alert.Channel) error {
	if err := a.center.Alerts().PutChannel(ctx, channel); err != nil {
		return err
	}
	if channel.URL == "" && channel.Secret == "" {
		a.record(ctx, "saved channel", channel.Name, "")
		return nil
	}
	a.record(ctx, "saved channel", channel.Name, "with a new URL or secret")
	return a.restampChannel(ctx, channel.Name)
}

const channelStampNamespace = "console.channel-stamps"

// ChannelStamp returns a text that changes whenever a page or the API gives the channel
// a new URL or secret. Those cannot be read back, so a form compares stamps to notice a change.
func (a Actor) ChannelStamp(ctx context.Context, name string) (string, error) {
	record, err := records.In(a.scheduler, channelStampNamespace).Get(ctx, strings.TrimSpace(name))
	if errors.Is(err, jobs.ErrNotFound) {
		return "", nil
	}
	return string(record.Value), err
}

func (a Actor) restampChannel(ctx context.Context, name string) error {
	stamp := records.Record{Key: strings.TrimSpace(name), Value: []byte(rand.Text()), Expires: a.Now().Add(auditRetention)}
	return records.In(a.scheduler, channelStampNamespace).Set(ctx, stamp)
}

func (a Actor) DeleteChannel(ctx context.Context, name string) error {
	return a.recordIfDone(ctx, a.center.Alerts().DeleteChannel(ctx, name), "deleted channel", name, "")
}

// LossWithoutChannel says who would lose alerts if the channel were deleted.
func (a Actor) LossWithoutChannel(ctx context.Context, name string) (alert.Loss, error) {
	return a.center.Alerts().LossWithout(ctx, name)
}

// TestChannel fails unless the service takes a message, for every recipient.
func (a Actor) TestChannel(ctx context.Context, name string) error {
	delivery, err := a.center.Alerts().Test(ctx, name)
	if err := a.recordIfDone(ctx, err, "tested channel", name, ""); err != nil || delivery.Problem == "" {
		return err
	}
	return Refuse(http.StatusBadGateway, delivery.Problem)
}

// AppChannels returns the channels of each app that names some.
func (a Actor) AppChannels(ctx context.Context) (map[string][]string, error) {
	return a.center.Alerts().AppChannels(ctx)
}

// AppChannelProblems says why, for each app that names a channel that leads nowhere.
func (a Actor) AppChannelProblems(ctx context.Context, byApp map[string][]string) (map[string]string, error) {
	problemOf, err := a.center.Alerts().NameCheck(ctx)
	if err != nil {
		return nil, err
	}
	problems := map[string]string{}
	for app, names := range byApp {
		problems[app] = problemOf(names)
	}
	return problems, nil
}

// SetAppChannels does nothing if they are the app's already.
func (a Actor) SetAppChannels(ctx context.Context, app string, names []string) error {
	stored, err := a.AppChannels(ctx)
	if err != nil || slices.Equal(stored[app], names) {
		return err
	}
	return a.recordIfDone(ctx, a.center.Alerts().SetAppChannels(ctx, app, names...), "set app's channels", app, strings.Join(names, ", "))
}

// CheckChannels refuses names that lead nowhere.
func (a Actor) CheckChannels(ctx context.Context, names []string) error {
	problemOf, err := a.center.Alerts().NameCheck(ctx)
	if err != nil {
		return err
	}
	if problem := problemOf(names); problem != "" {
		return &jobs.FieldError{Field: "channels", Problem: problem}
	}
	return nil
}

// ChannelCheck returns a function that warns of a job's channels that lead
// nowhere. It gives "" if none does, or if the store cannot say, and asks once.
func (a Actor) ChannelCheck(ctx context.Context) func(names []string) string {
	load := sync.OnceValues(func() (func([]string) string, error) { return a.center.Alerts().NameCheck(ctx) })
	return func(names []string) string {
		if len(names) == 0 || a.center == nil {
			return ""
		}
		problemOf, err := load()
		if err != nil {
			return ""
		}
		if problem := problemOf(each.Map(names, strings.TrimSpace)); problem != "" {
			return "Its alerts also go to the app's or the default channels, if there are any, since " + problem + "."
		}
		return ""
	}
}
