package alert

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs/alert/internal/outbox"
	"github.com/punctual/punctual/jobs/internal/notice"
)

// routes is a snapshot of the settings that decide where a notice goes.
type routes struct {
	channels   map[string]Channel
	apps       map[string][]string
	defaults   []destination
	mailer     string // the first channel by name that has AnyAddress; empty if none has
	hasWebhook bool
}

func readRoutes(v *view) routes {
	r := routes{channels: channels.all(v), apps: appChannels.all(v)}
	_, r.hasWebhook = hasWebhook.get(v, only)
	return r.indexed()
}

// indexed works out the default destinations and the mailer from the channels.
func (r routes) indexed() routes {
	r.defaults, r.mailer = nil, ""
	for _, name := range slices.Sorted(maps.Keys(r.channels)) {
		if r.channels[name].Default {
			r.defaults = append(r.defaults, r.channels[name].destinations()...)
		}
		if r.channels[name].AnyAddress {
			r.mailer = cmp.Or(r.mailer, name)
		}
	}
	return r
}

// resolve turns a name that a job or an app gives into destinations, or says why it cannot.
func (r routes) resolve(name string) (_ []destination, problem string) {
	channel, exists := r.channels[name]
	switch {
	case exists:
		return channel.destinations(), ""
	case strings.EqualFold(name, None):
		return nil, ""
	case !strings.Contains(name, "@"):
		return nil, fmt.Sprintf("there is no channel %.200q", name)
	case checkAddress("", name) != nil:
		return nil, checkAddress("", name).Problem
	case r.mailer == "":
		return nil, fmt.Sprintf("no e-mail channel takes any address, such as %.200q", name)
	}
	return []destination{r.channels[r.mailer].destinationFor(name)}, ""
}

// resolveAll resolves several names. Of those that lead nowhere, it explains the first.
func (r routes) resolveAll(names []string) (all []destination, problem string) {
	for _, name := range names {
		found, why := r.resolve(name)
		all, problem = append(all, found...), cmp.Or(problem, why)
	}
	return all, problem
}

// destinations returns who gets a notice: the job's channels, or else its app's,
// or else the default ones. If a name at one of these steps leads nowhere, the
// next step gets the notice too, so that a typo silences nothing.
func (r routes) destinations(n notice.Notice) (all []destination, problem string) {
	complete := false
	for _, names := range [][]string{n.Channels, r.apps[n.App]} {
		if !complete && len(names) > 0 {
			found, why := r.resolveAll(names)
			all, problem, complete = append(all, found...), cmp.Or(problem, why), why == ""
		}
	}
	if !complete {
		all = append(all, r.defaults...)
	}
	all = slices.DeleteFunc(all, func(d destination) bool { return !r.channels[d.channel].hears(n.Event) })
	if r.hasWebhook && n.Event == notice.Failed {
		all = append(all, destination{channel: FixedWebhook})
	}
	slices.SortFunc(all, func(a, b destination) int { return cmp.Compare(a.key(), b.key()) })
	return slices.Compact(all), problem
}

// route moves the stored notices to their outboxes.
func (a *Alerts) route(ctx context.Context) error {
	for {
		var waiting bool
		err := a.read(ctx, func(v *view) error {
			waiting = notice.Any(v, v.now)
			return nil
		})
		if err != nil || !waiting {
			return err
		}
		var taken []notice.Notice
		var unreadable error
		err = a.update(ctx, func(c change) error {
			taken, waiting, unreadable = notice.Take(c.ledger.Tx, c.now)
			return c.post(taken)
		})
		if err != nil || unreadable != nil || !waiting {
			return cmp.Or(err, unreadable)
		}
	}
}

// post puts notices into the outboxes of their channels.
func (c change) post(notices []notice.Notice) error {
	r, boxes := readRoutes(c.view), map[string]*outbox.Box{}
	for _, n := range notices {
		destinations, problem := r.destinations(n)
		if len(destinations) == 0 || c.toldBefore(n) {
			continue
		}
		n.Channels, n.Misrouted = nil, problem
		for _, d := range destinations {
			if boxes[d.key()] == nil {
				box, _ := outboxes.get(c.view, d.key())
				boxes[d.key()] = &box
			}
			boxes[d.key()].Add(n, c.now)
		}
	}
	var touched []string
	for key, box := range boxes {
		outboxes.put(c, key, *box)
		touched = append(touched, destinationOf(key).channel)
	}
	slices.Sort(touched)
	return c.requestRounds(slices.Compact(touched)...)
}

// toldBefore reports whether a run was already reported as slow, or as stuck, and
// records that it now is. Every process watches all runs, so each raises that notice.
func (c change) toldBefore(n notice.Notice) bool {
	if n.Event != notice.Slow && n.Event != notice.Stuck {
		return false
	}
	key := runKey(n)
	_, told := toldRuns.get(c.view, key)
	if !told {
		toldRuns.put(c, key, true)
	}
	return told
}

func runKey(n notice.Notice) string { return fmt.Sprint(n.Event, " ", n.RunID) }
