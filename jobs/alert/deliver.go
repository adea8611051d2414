package alert

import (
	"context"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert/internal/outbox"
	"github.com/punctual/punctual/jobs/alert/internal/send"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/node"
)

const (
	// separatePosts is how many alerts a plain webhook gets in a post each, as a
	// program likes them. More than that come in one.
	separatePosts  = 10
	keptDeliveries = 20
	storePause     = 10 * time.Second
	storeTimeout   = 30 * time.Second
)

// A round is one visit to an outbox.
type round struct {
	*Alerts
	to         destination
	channel    Channel
	due        []outbox.Entry
	overflow   int
	deliveries []Delivery // the latest first

	sent         []outbox.Entry
	overflowSent int
	failures     []failure
}

type failure struct {
	entries []outbox.Entry
	*send.Error
}

// deliver is the handler of the requests.
func (a *Alerts) deliver(ctx context.Context, attempt *node.Attempt) error {
	to := destinationOf(attempt.Run.Params)
	if err := (&round{Alerts: a, to: to}).run(ctx); err != nil {
		a.logger.Warn("cannot read or store a channel's alerts; retrying", "channel", to.channel, "error", err)
		return jobs.Postpone(storePause)
	}
	return nil
}

// run returns only the store's errors. A service's refusal goes into the outbox.
func (r *round) run(ctx context.Context) error {
	var exists bool
	err := r.read(ctx, func(v *view) error {
		r.channel, exists = r.findChannel(v, r.to.channel)
		box, _ := outboxes.get(v, r.to.key())
		r.due, r.overflow = box.Due(v.now), box.Overflow
		return nil
	})
	if err != nil || !exists {
		return err
	}
	if r.to.address != "" {
		r.channel.To = []string{r.to.address}
	}
	r.sendAll(ctx)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout) // or what was sent is sent again
	defer cancel()
	return r.record(ctx)
}

func (r *round) sendAll(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.sending, cancel)()

	size := max(len(r.due), 1)
	if r.channel.Kind == Webhook && size <= separatePosts {
		size = 1
	}
	rest := r.due
	for entries := range slices.Chunk(r.due, size) {
		overflow := r.overflow - r.overflowSent
		message := r.compose(ctx, r.channel, entries, overflow)
		err := r.sender.Send(ctx, r.channel.target(), message)
		if err != nil && ctx.Err() != nil {
			return // stopping is not the channel's fault
		}
		r.deliveries = slices.Insert(r.deliveries, 0, r.newDelivery(message, r.to.address, err))
		switch {
		case err == nil || err.Partial:
			r.sent, r.overflowSent = append(r.sent, entries...), r.overflow
		case err.Answered && err.Wait == 0:
			r.failures = append(r.failures, failure{entries, err})
		default: // the others would fare no better
			r.failures = append(r.failures, failure{rest, err})
			return
		}
		rest = rest[len(entries):]
	}
}

// record stores what became of the round, and asks for the next.
func (r *round) record(ctx context.Context) error {
	var before []Delivery
	var givenUp int
	err := r.update(ctx, func(c change) error {
		box, exists := outboxes.get(c.view, r.to.key())
		if !exists { // the channel was deleted meanwhile
			return nil
		}
		if len(r.sent) > 0 {
			box.Sent(r.sent, r.overflowSent, c.now)
		}
		givenUp = 0
		for _, f := range r.failures {
			givenUp += box.Failed(f.entries, outbox.Refusal{Wait: f.Wait, Content: f.Content}, c.now)
		}
		before = c.addDeliveries(r.channel.Name, r.deliveries...)
		return c.saveOutboxes(map[string]*outbox.Box{r.to.key(): &box})
	})
	if err == nil {
		r.log(before, givenUp)
	}
	return err
}

// addDeliveries returns those that were there before.
func (c change) addDeliveries(channel string, latest ...Delivery) (before []Delivery) {
	before, _ = deliveries.get(c.view, channel)
	if all := slices.Concat(latest, before); len(latest) > 0 {
		deliveries.put(c, channel, all[:min(len(all), keptDeliveries)])
	}
	return before
}

// log tells of a failure at most once in a minute of the clock.
func (r *round) log(before []Delivery, givenUp int) {
	if givenUp > 0 {
		r.logger.Error("gave up alerts that a channel did not take", "channel", r.channel.Name, "alerts", givenUp, "after", outbox.Patience)
	}
	i := slices.IndexFunc(r.deliveries, Delivery.failed)
	if i < 0 {
		return
	}
	latest := r.deliveries[i]
	last := slices.IndexFunc(before, Delivery.failed)
	if last < 0 || before[last].Time.Unix()/60 != latest.Time.Unix()/60 {
		r.logger.Warn("cannot deliver an alert", "channel", r.channel.Name, "error", latest.Problem)
	}
}

func (d Delivery) failed() bool { return d.Problem != "" }

func (a *Alerts) newDelivery(message send.Message, address string, err *send.Error) Delivery {
	const longestSummary = 200
	d := Delivery{Time: a.host.Now(), Summary: check.Clip(message.Alerts[0].Text, longestSummary), Alerts: message.More, Address: address}
	for _, alert := range message.Alerts {
		d.Alerts += alert.Count
	}
	if err != nil {
		d.Problem = err.Text
	}
	return d
}

// Test sends a message to a channel now. A refusal is the delivery's Problem, and no error.
func (a *Alerts) Test(ctx context.Context, name string) (Delivery, error) {
	var channel Channel
	err := a.read(ctx, func(v *view) error {
		var exists bool
		channel, exists = a.findChannel(v, check.Lookup(name))
		if !exists {
			return noSuchChannel(name)
		}
		return nil
	})
	if err != nil {
		return Delivery{}, err
	}
	message := send.Message{Alerts: []send.Alert{{Event: "test", Text: "This is a test of the channel " + channel.Name, Count: 1, Link: a.link("/", nil)}}}
	delivery := a.newDelivery(message, "", a.sender.Send(ctx, channel.target(), message))
	return delivery, a.update(ctx, func(c change) error {
		if _, exists := a.findChannel(c.view, channel.Name); exists {
			c.addDeliveries(channel.Name, delivery)
		}
		return nil
	})
}
