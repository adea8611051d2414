package alert

import (
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert/internal/outbox"
	"github.com/punctual/punctual/jobs/internal/requests"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// A destination is whoever an alert is owed to: a chat or a webhook, or one
// address of an e-mail channel. Each has its own outbox, so that a refusal by
// one causes no repeat and no delay for another.
type destination struct{ channel, address string }

// key is the key of the destination's outbox.
func (d destination) key() string { return d.channel + "\n" + d.address }

func destinationOf(key string) destination {
	channel, address, _ := strings.Cut(key, "\n")
	return destination{channel, address}
}

// destinations lists who gets an alert that is routed to the channel by its name.
func (c Channel) destinations() (all []destination) {
	if c.Kind != Email {
		return []destination{{channel: c.Name}}
	}
	seen := map[string]bool{}
	for _, address := range c.To {
		if box := mailbox(address); !seen[box] {
			seen[box] = true
			all = append(all, destination{c.Name, address})
		}
	}
	return all
}

// destinationFor returns the destination of an address that a job or an app
// names. If the channel has that recipient already, they share one outbox.
func (c Channel) destinationFor(address string) destination {
	wanted := mailbox(address)
	if i := slices.IndexFunc(c.To, func(to string) bool { return mailbox(to) == wanted }); i >= 0 {
		address = c.To[i]
	}
	return destination{c.Name, address}
}

// mailbox is the same for all spellings of an address, such as "Ann <Ann@example.com>".
func mailbox(address string) string {
	if parsed, err := mail.ParseAddress(address); err == nil {
		address = parsed.Address
	}
	return strings.ToLower(address)
}

func (v *view) outboxesOf(channel string) map[string]outbox.Box {
	return outboxes.find(v, storage.RecordFilter{Prefix: destination{channel: channel}.key()})
}

// changeDestinations follows an edit of a channel. What was owed to a removed
// recipient goes to the added ones, since the edit may be the mending of a typo.
func (c change) changeDestinations(old, edited Channel) {
	before, after := old.destinations(), edited.destinations()
	removed := without(before, after)
	c.handOver(removed, without(after, before))
	if log, found := deliveries.get(c.view, old.Name); found && len(removed) > 0 {
		deliveries.put(c, old.Name, slices.DeleteFunc(log, func(d Delivery) bool {
			return slices.Contains(removed, destination{old.Name, d.Address})
		}))
	}
}

func without(all, others []destination) []destination {
	return slices.DeleteFunc(slices.Clone(all), func(d destination) bool { return slices.Contains(others, d) })
}

// handOver deletes the outboxes of the destinations in from, and copies what waited in them
// to the outbox of each of the heirs.
func (c change) handOver(from, heirs []destination) {
	var owed outbox.Box
	for _, d := range from {
		box, _ := outboxes.get(c.view, d.key())
		owed.Inherit(box, c.now)
		outboxes.delete(c, d.key())
	}
	if len(owed.Entries) == 0 {
		return
	}
	for _, heir := range heirs {
		box, _ := outboxes.get(c.view, heir.key())
		box.Inherit(owed, c.now)
		outboxes.put(c, heir.key(), box)
	}
}

// roundKey is the key and the parameters of the request that delivers for a channel.
// Requests of one key run one at a time, so a channel has one message in flight.
func roundKey(channel string) string { return destination{channel: channel}.key() }

// requestRounds enqueues, for each channel, a request for the time at which one
// of its outboxes is next due. It replaces the channel's waiting request, if any.
func (c change) requestRounds(names ...string) error {
	var rounds []jobs.Request
	for _, name := range names {
		var next time.Time
		for _, box := range c.outboxesOf(name) {
			next = when.Earliest(next, box.Next())
		}
		request := jobs.Request{Job: deliveryJob, Key: roundKey(name), Params: roundKey(name), At: next}
		if name == FixedWebhook {
			request.Job = webhookJob
		}
		if !next.IsZero() {
			rounds = append(rounds, request)
		}
	}
	return requests.Enqueue(c.ledger, rounds...)
}
