package alert

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert/internal/outbox"
	"github.com/punctual/punctual/jobs/alert/internal/send"
	"github.com/punctual/punctual/jobs/internal/node"
)

const (
	// separatePosts is the most alerts that a plain webhook gets in a post each,
	// which is easiest for a program to read. More than that come in one post.
	separatePosts = 10
	storePause    = 10 * time.Second
	storeTimeout  = 30 * time.Second
)

// A round sends all that is due for one channel, one message at a time.
type round struct {
	*Alerts
	// outage is a failure that any further message would meet too, such as a
	// refused login. The rest of the round fails with it, and is not sent.
	outage *send.Error
}

// A parcel is one message to one destination, and what became of it.
type parcel struct {
	to       destination
	entries  []outbox.Entry
	overflow int
	isFirst  bool        // no earlier message of this round has reached the destination
	failure  *send.Error // nil if the message arrived
}

// deliver is the handler of the requests that requestRounds enqueues.
func (a *Alerts) deliver(ctx context.Context, attempt *node.Attempt) error {
	if a.sending.Err() != nil { // Run has ended, though the scheduler goes on
		return jobs.Postpone(storePause)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.sending, cancel)()

	key := attempt.Run.Params
	channel := destinationOf(key).channel
	var err error
	// An earlier release keyed these requests by address, and some may still be stored. Such
	// a request could run beside the channel's own, so it sends nothing, and only has the
	// channel's request enqueued below.
	if key == roundKey(channel) {
		err = (&round{Alerts: a}).run(ctx, channel)
	}
	if err == nil || ctx.Err() != nil {
		err = a.updateEvenIfStopping(ctx, func(c change) error { return c.requestRounds(channel) })
	}
	if err != nil {
		a.logger.Warn("cannot read or store a channel's alerts; retrying", "channel", channel, "error", err)
		return jobs.Postpone(storePause)
	}
	return nil
}

// updateEvenIfStopping is update that goes ahead after ctx has ended. A message that has
// gone out must be stored as sent, or it would be sent again after the restart.
func (a *Alerts) updateEvenIfStopping(ctx context.Context, apply func(change) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	return a.update(ctx, apply)
}

// run sends what is due to each destination of a channel. It fails only if the store does,
// or ctx ends. If a service refuses a message, that is stored in the outbox for another try.
func (r *round) run(ctx context.Context, channel string) error {
	var due []destination
	err := r.read(ctx, func(v *view) error {
		due = v.dueDestinations(channel)
		return nil
	})
	for _, to := range due {
		if err == nil {
			err = r.visit(ctx, to)
		}
	}
	return err
}

// dueDestinations puts first those that have been refused least, so that a
// mailbox that hangs does not hold up the others.
func (v *view) dueDestinations(channel string) []destination {
	tries := map[destination]int{}
	for key, box := range v.outboxesOf(channel) {
		if due := box.Due(v.now); len(due) > 0 {
			tries[destinationOf(key)] = due[len(due)-1].Tries
		}
	}
	return slices.SortedFunc(maps.Keys(tries), func(a, b destination) int {
		return cmp.Or(cmp.Compare(tries[a], tries[b]), cmp.Compare(a.address, b.address))
	})
}

// visit sends what is due for one destination. It reads the channel afresh, as
// a round of many letters may last long enough for someone to edit it.
func (r *round) visit(ctx context.Context, to destination) error {
	var (
		channel  Channel
		exists   bool
		due      []outbox.Entry
		overflow int
	)
	err := r.read(ctx, func(v *view) error {
		channel, exists = r.findChannel(v, to.channel)
		box, _ := outboxes.get(v, to.key())
		due, overflow = box.Due(v.now), box.Overflow
		return nil
	})
	switch {
	case err != nil || !exists || len(due) == 0:
		return err
	case channel.Kind == Email && to.address == "":
		// A database may hold one outbox for all the recipients of a channel.
		return r.update(ctx, func(c change) error {
			current, _ := channels.get(c.view, to.channel)
			c.handOver([]destination{to}, current.destinations())
			return nil
		})
	}
	return r.sendEntries(ctx, channel, to, due, overflow)
}

// sendEntries stores the outcome of each message before it sends the next, so a
// crash can repeat only one.
func (r *round) sendEntries(ctx context.Context, channel Channel, to destination, due []outbox.Entry, overflow int) error {
	perMessage := len(due)
	if channel.Kind == Webhook && len(due) <= separatePosts {
		perMessage = 1
	}
	isFirst := true
	refused := map[string]*send.Error{} // by job or app
	for entries := range slices.Chunk(due, perMessage) {
		// Once an alert is refused, the later ones of its job wait with it.
		// Otherwise a failure could arrive after the recovery that followed it.
		subject := entries[0].Subject()
		p := parcel{to: to, entries: entries, overflow: overflow, isFirst: isFirst, failure: refused[subject]}
		message := r.compose(ctx, channel, entries, overflow)
		if p.failure == nil {
			p.failure = r.send(ctx, channel, to, message)
		}
		if p.failure != nil && ctx.Err() != nil {
			return ctx.Err() // we are stopping, which is not the channel's fault
		}
		if err := r.record(ctx, p, r.newDelivery(message, to, p.failure)); err != nil {
			return err
		}
		refused[subject] = p.failure
		if p.failure == nil {
			isFirst, overflow = false, 0
		}
	}
	return nil
}

// send sends one message, unless the round has met an outage.
func (r *round) send(ctx context.Context, channel Channel, to destination, message send.Message) *send.Error {
	if r.outage != nil {
		return r.outage
	}
	failure := r.sender.Send(ctx, channel.target(to.address), message)
	if failure != nil && (!failure.Answered || failure.Wait > 0) {
		r.outage = failure
	}
	return failure
}

// record stores what became of a message, in its outbox and among the channel's deliveries.
func (r *round) record(ctx context.Context, p parcel, delivery Delivery) error {
	var before []Delivery
	var givenUp int
	err := r.updateEvenIfStopping(ctx, func(c change) error {
		channel, _ := r.findChannel(c.view, p.to.channel)
		box, exists := outboxes.get(c.view, p.to.key())
		if !exists { // the channel or the recipient was removed meanwhile
			return nil
		}
		givenUp = p.settle(&box, c.now)
		outboxes.put(c, p.to.key(), box)
		before = c.addDelivery(channel, delivery)
		return nil
	})
	if err != nil {
		return err
	}
	logger := r.logger.With("channel", p.to.channel)
	if p.to.address != "" {
		logger = logger.With("to", p.to.address)
	}
	if givenUp > 0 {
		logger.Error("gave up alerts that a channel did not take", "alerts", givenUp, "after", outbox.Patience)
	}
	if delivery.failed() && !failedInMinuteOf(before, delivery.Time) {
		logger.Warn("cannot deliver an alert", "error", delivery.Problem)
	}
	return nil
}

// settle takes the parcel's entries out of their outbox, or plans their next try.
func (p parcel) settle(box *outbox.Box, now time.Time) (givenUp int) {
	if f := p.failure; f != nil {
		return box.Failed(p.entries, outbox.Refusal{Wait: f.Wait, Content: f.Content, Lasting: f.Lasting}, now)
	}
	if p.isFirst {
		box.Pace(now)
	}
	box.Sent(p.entries, p.overflow, now)
	return 0
}

// failedInMinuteOf reports whether one of the deliveries failed in the same minute as t.
// Only the first failure of a minute is logged for each channel.
func failedInMinuteOf(log []Delivery, t time.Time) bool {
	return slices.ContainsFunc(log, func(d Delivery) bool { return d.failed() && d.Time.Unix()/60 == t.Unix()/60 })
}
