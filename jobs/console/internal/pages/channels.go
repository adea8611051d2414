package pages

import (
	"errors"
	"fmt"
	"slices"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

var channelRoutes = []route{
	{"GET /channels", account.Admin, channelsPage},
	{"GET /new-channel", account.Admin, newChannelPage},
	{"POST /new-channel", account.Admin, submitNewChannel},
	{"GET /channels/{name}", account.Admin, channelPage},
	{"POST /channels/{name}", account.Admin, submitChannel},
	{"POST /channels/{name}/test", account.Admin, submitTestChannel},
	{"GET /channels/{name}/delete", account.Admin, deleteChannelPage},
	{"POST /channels/{name}/delete", account.Admin, submitDeleteChannel},
}

type channelList struct {
	Channels    []channelView
	Apps        []string
	AppChannels map[string][]string
	AppProblems map[string]string // why a channel that the app names leads nowhere
}

// HasDefault reports whether any channel hears of the jobs that name none.
func (l channelList) HasDefault() bool {
	return slices.ContainsFunc(l.Channels, func(c channelView) bool { return c.Default || c.Fixed() })
}

// channelView is a channel, with no name if it is new, and its form where it has one.
type channelView struct {
	alert.ChannelInfo
	Form *form
}

// Fixed reports whether the channel is set where the server is started.
func (c channelView) Fixed() bool { return c.Name == alert.FixedWebhook }

func (c channelView) Service() string { return serviceNames[c.Kind] }

func channelsPage(q *request) error {
	channels, err := q.Channels(q.Ctx)
	if err != nil {
		return err
	}
	var data channelList
	for _, channel := range channels {
		data.Channels = append(data.Channels, channelView{ChannelInfo: channel})
	}
	if data.Apps, err = q.AppNames(q.Ctx); err != nil {
		return err
	}
	if data.AppChannels, err = q.AppChannels(q.Ctx); err != nil {
		return err
	}
	if data.AppProblems, err = q.AppChannelProblems(q.Ctx, data.AppChannels); err != nil {
		return err
	}
	return q.show("channels", data)
}

func newChannelPage(q *request) error {
	others, err := q.ChannelNames(q.Ctx)
	if err != nil {
		return err
	}
	// The first channel starts as a default one, since it is most likely meant to hear of everything.
	blank := alert.ChannelInfo{Channel: alert.Channel{Kind: alert.Slack, Default: len(others) == 0}}
	return q.show("channel", channelView{Form: q.orDraft(formOfChannel(blank))})
}

func submitNewChannel(q *request) error {
	f := newForm(q.R.PostForm)
	channel, err := f.channel(alert.ChannelInfo{})
	if err == nil {
		err = q.CreateChannel(q.Ctx, channel)
	}
	if errors.Is(err, jobs.ErrConflict) {
		err = &jobs.FieldError{Field: "name", Problem: "there is already a channel of this name"}
	}
	if err != nil {
		return q.showAgain("channel", channelView{Form: f}, f, forMailInputs(err, channel))
	}
	return q.finish(nil, q.url("channels", channel.Name), fmt.Sprintf("Created %s. Send a test to see that it works.", channel.Name))
}

// storedChannel returns the channel that the path names, with its form.
func (q *request) storedChannel() (channelView, error) {
	info, err := q.Channel(q.Ctx, q.Name())
	if err != nil {
		return channelView{}, err
	}
	stamp, err := q.ChannelStamp(q.Ctx, info.Name)
	f := formOfChannel(info)
	f.rules = channelRules(stamp)
	return channelView{info, f}, err
}

func channelPage(q *request) error {
	view, err := q.storedChannel()
	if err != nil {
		return err
	}
	view.Form = q.orDraft(view.Form.editing())
	return q.show("channel", view)
}

func submitChannel(q *request) error {
	f := newForm(q.R.PostForm)
	andTest := f.Has("_test")
	var stored channelView
	load := func() (_ *form, err error) {
		stored, err = q.storedChannel()
		return stored.Form, err
	}
	err := q.saveEdit(f, load, func() error {
		channel, err := f.channel(stored.ChannelInfo)
		if err != nil {
			return err
		}
		channel.Name = q.Name()
		return forMailInputs(q.PutChannel(q.Ctx, channel), channel)
	})
	if err != nil {
		stored.Name, stored.Form = q.Name(), f
		return q.showAgain("channel", stored, f, err)
	}
	notice := fmt.Sprintf("Saved %s.", q.Name())
	if andTest {
		if err := q.TestChannel(q.Ctx, q.Name()); err != nil {
			failure := q.Explain(err)
			return ops.Refuse(failure.Status, notice+" "+sentence(failure.Message))
		}
		notice += " It took the test message."
	}
	return q.finish(nil, q.url("channels", q.Name()), notice)
}

func submitTestChannel(q *request) error {
	return q.finish(q.TestChannel(q.Ctx, q.Name()), q.back(), fmt.Sprintf("%s took the test message.", q.Name()))
}

// channelDeletion is what deleting a channel would do.
type channelDeletion struct {
	alert.ChannelInfo
	Loss alert.Loss
}

// deleteChannelPage is a page of its own because finding the loss reads every job.
func deleteChannelPage(q *request) error {
	info, err := q.Channel(q.Ctx, q.Name())
	if err != nil {
		return err
	}
	loss, err := q.LossWithoutChannel(q.Ctx, q.Name())
	if err != nil {
		return err
	}
	return q.show("channel_delete", channelDeletion{info, loss})
}

func submitDeleteChannel(q *request) error {
	return q.finish(q.DeleteChannel(q.Ctx, q.Name()), q.url("channels"), fmt.Sprintf("Deleted %s.", q.Name()))
}

// ChannelNames lists the channels for a form to suggest. If the store fails, the form does without them.
func (f *frame) ChannelNames() []string {
	names, _ := f.q.ChannelNames(f.q.Ctx)
	return names
}

// ChannelWarning says if some of a job's channels lead nowhere.
func (f *frame) ChannelWarning(names []string) string { return f.q.ChannelCheck(f.q.Ctx)(names) }

// FailingChannels lists, for an admin, those whose alerts are not arriving.
func (f *frame) FailingChannels() ([]alert.ChannelInfo, error) {
	if !f.IsAdmin() {
		return nil, nil
	}
	channels, err := f.q.Channels(f.q.Ctx)
	return slices.DeleteFunc(channels, func(c alert.ChannelInfo) bool { return c.Failing == 0 }), err
}
