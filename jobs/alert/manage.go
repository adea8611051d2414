package alert

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/check"
)

func noSuchChannel(name string) error {
	return check.Refuse(jobs.ErrNotFound, "there is no channel %.200q", name)
}

// findChannel finds a stored channel, or the fixed webhook.
func (a *Alerts) findChannel(v *view, name string) (Channel, bool) {
	if name == FixedWebhook && a.webhook != nil {
		return *a.webhook, true
	}
	return channels.get(v, name)
}

// Channels lists the channels by name.
func (a *Alerts) Channels(ctx context.Context) (list []ChannelInfo, err error) {
	err = a.read(ctx, func(v *view) error {
		all := channels.all(v)
		if a.webhook != nil {
			all[FixedWebhook] = *a.webhook
		}
		list = nil
		for _, name := range slices.Sorted(maps.Keys(all)) {
			list = append(list, v.describe(all[name]))
		}
		return nil
	})
	return list, err
}

// Channel returns one channel, or [jobs.ErrNotFound].
func (a *Alerts) Channel(ctx context.Context, name string) (info ChannelInfo, err error) {
	err = a.read(ctx, func(v *view) error {
		channel, found := a.findChannel(v, check.Lookup(name))
		if !found {
			return noSuchChannel(name)
		}
		info = v.describe(channel)
		return nil
	})
	return info, err
}

// PutChannel creates or replaces a channel, and has what failed on it tried
// again at once. With no URL it keeps the stored one, and with no Secret either,
// the stored secret. A new URL never inherits the secret of the old.
func (a *Alerts) PutChannel(ctx context.Context, channel Channel) error {
	return a.putChannel(ctx, channel, true)
}

// CreateChannel is [Alerts.PutChannel], but fails with [jobs.ErrConflict] if the name is taken.
func (a *Alerts) CreateChannel(ctx context.Context, channel Channel) error {
	return a.putChannel(ctx, channel, false)
}

func (a *Alerts) putChannel(ctx context.Context, given Channel, mayReplace bool) error {
	return a.update(ctx, func(c change) error {
		channel, all := given.tidy(), channels.all(c.view)
		old, exists := all[channel.Name]
		if exists && !mayReplace {
			return check.Refuse(jobs.ErrConflict, "channel %q already exists", channel.Name)
		}
		if channel.URL == "" && channel.Kind == old.Kind {
			channel.URL = old.URL
			if channel.Kind != Email || channel.Username != "" {
				channel.Secret = cmp.Or(channel.Secret, old.Secret)
			}
		}
		all[channel.Name] = channel
		if fault := cmp.Or(channel.check(), check.Count("channels", len(all), maxChannels)); fault != nil {
			return fault
		}
		channels.put(c, channel.Name, channel)
		if exists {
			c.changeDestinations(old, channel)
		}
		for key, box := range c.outboxesOf(channel.Name) {
			box.Retry(c.now)
			outboxes.put(c, key, box)
		}
		return c.requestRounds(channel.Name)
	})
}

// DeleteChannel removes a channel, with what waits for it. The alerts of jobs
// and apps that still name it go to the channels that they would have otherwise.
// [Alerts.LossWithout] says beforehand who would be left with none.
func (a *Alerts) DeleteChannel(ctx context.Context, name string) error {
	name = check.Lookup(name)
	if name == FixedWebhook && a.webhook != nil {
		return check.Refuse(jobs.ErrConflict, "%s is set where the server is started", FixedWebhook)
	}
	return a.update(ctx, func(c change) error {
		if _, found := channels.get(c.view, name); !found {
			return noSuchChannel(name)
		}
		channels.delete(c, name)
		deliveries.delete(c, name)
		for key := range c.outboxesOf(name) {
			outboxes.delete(c, key)
		}
		return nil
	})
}

// AppChannels returns the channels of each app that names some.
func (a *Alerts) AppChannels(ctx context.Context) (byApp map[string][]string, err error) {
	err = a.read(ctx, func(v *view) error {
		byApp = appChannels.all(v)
		return nil
	})
	return byApp, err
}

// SetAppChannels says where the alerts of an app go, and those of its jobs that
// name no channel. As for a job, a name may also be an address, or [None]. With
// no names, they go to the default channels.
func (a *Alerts) SetAppChannels(ctx context.Context, app string, names ...string) error {
	app, names = strings.TrimSpace(app), tidyList(names)
	if fault := cmp.Or(check.Name("app", app), check.Count("channels", len(names), jobs.MaxChannels)); fault != nil {
		return fault
	}
	return a.update(ctx, func(c change) error {
		r := readRoutes(c.view)
		for i, name := range names {
			if _, problem := r.resolve(name); problem != "" {
				return check.Invalid(fmt.Sprintf("channels[%d]", i), "%s", problem)
			}
		}
		if len(names) == 0 {
			appChannels.delete(c, app)
		} else {
			appChannels.put(c, app, names)
		}
		return nil
	})
}

// NameCheck returns a function that says why some of the channels that a job
// names lead nowhere, as things are now. That returns "" if all is well.
func (a *Alerts) NameCheck(ctx context.Context) (problem func(names []string) string, err error) {
	var r routes
	err = a.read(ctx, func(v *view) error {
		r = readRoutes(v)
		return nil
	})
	return func(names []string) string {
		_, problem := r.resolveAll(names)
		return problem
	}, err
}
