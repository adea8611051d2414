package alert

import (
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/alert/internal/send"
	"github.com/punctual/punctual/jobs/internal/check"
)

// ChannelInfo is a channel without its URL and Secret, and how its deliveries go.
type ChannelInfo struct {
	Channel
	Server    string `json:"server"` // the URL's scheme, host and port
	HasSecret bool   `json:"hasSecret,omitempty"`
	Waiting   int    `json:"waiting"` // alerts that someone has yet to get
	Failing   int    `json:"failing"` // those among them that have been tried

	// Deliveries has the last 20, and the last to each recipient in To. The latest is first.
	Deliveries []Delivery `json:"deliveries,omitempty"`
}

// Delivery is one try at sending one message. Each letter is a delivery of its own.
type Delivery struct {
	Time    time.Time `json:"time"`
	Summary string    `json:"summary"`           // the message's first alert
	Alerts  int       `json:"alerts"`            // how many alerts the message stood for
	Address string    `json:"address,omitempty"` // the recipient of a letter
	Problem string    `json:"problem,omitempty"` // empty if the message arrived
}

func (d Delivery) failed() bool { return d.Problem != "" }

// Problem says why the latest delivery failed, if it did. It is empty for an
// e-mail channel that still reaches some of its recipients: see [ChannelInfo.Unreached].
func (c ChannelInfo) Problem() string {
	if len(c.Deliveries) == 0 || c.reachesSomeone() {
		return ""
	}
	return c.Deliveries[0].Problem
}

// Unreached returns the latest letter to each address that did not get it, if
// the channel works for others. If it works for nobody, see [ChannelInfo.Problem].
func (c ChannelInfo) Unreached() []Delivery {
	if c.Problem() != "" {
		return nil
	}
	return slices.DeleteFunc(c.latestLetters(), func(d Delivery) bool { return !d.failed() })
}

func (c ChannelInfo) reachesSomeone() bool {
	return slices.ContainsFunc(c.latestLetters(), func(d Delivery) bool { return !d.failed() && slices.Contains(c.To, d.Address) })
}

func (c ChannelInfo) latestLetters() (latest []Delivery) {
	seen := map[string]bool{"": true}
	for _, d := range c.Deliveries {
		if !seen[d.Address] {
			latest = append(latest, d)
		}
		seen[d.Address] = true
	}
	return latest
}

func (v *view) describe(channel Channel) ChannelInfo {
	address := channel.target("").URL
	info := ChannelInfo{Channel: channel, Server: address.Scheme + "://" + address.Host, HasSecret: channel.Secret != ""}
	info.URL, info.Secret = "", ""
	info.Deliveries, _ = deliveries.get(v, channel.Name)
	// The recipients in To are owed the same alerts, so only the one who is furthest behind counts.
	var mostWaiting, mostFailing int
	for key, box := range v.outboxesOf(channel.Name) {
		waiting, failing := box.Waiting()
		if slices.Contains(channel.To, destinationOf(key).address) {
			mostWaiting, mostFailing = max(mostWaiting, waiting), max(mostFailing, failing)
		} else {
			info.Waiting += waiting
			info.Failing += failing
		}
	}
	info.Waiting += mostWaiting
	info.Failing += mostFailing
	return info
}

func (a *Alerts) newDelivery(message send.Message, to destination, failure *send.Error) Delivery {
	const longestSummary = 200
	d := Delivery{Time: a.host.Now(), Summary: check.Clip(message.Alerts[0].Text, longestSummary), Alerts: message.More, Address: to.address}
	for _, alert := range message.Alerts {
		d.Alerts += alert.Count
	}
	if failure != nil {
		d.Problem = failure.Text
	}
	return d
}

// addDelivery adds to the channel's deliveries, and returns those that were there before.
func (c change) addDelivery(channel Channel, latest Delivery) (before []Delivery) {
	const keptDeliveries = 20
	before, _ = deliveries.get(c.view, channel.Name)
	kept, seen := []Delivery{latest}, map[string]bool{latest.Address: true}
	for _, d := range before {
		if len(kept) < keptDeliveries || !seen[d.Address] && slices.Contains(channel.To, d.Address) {
			kept = append(kept, d)
		}
		seen[d.Address] = true
	}
	deliveries.put(c, channel.Name, kept)
	return before
}
