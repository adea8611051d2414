package pages

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/console/internal/merge"
	"github.com/punctual/punctual/jobs/internal/each"
)

var serviceNames = map[alert.Kind]string{
	alert.Slack: "Slack", alert.Teams: "Microsoft Teams", alert.DingTalk: "DingTalk", alert.Feishu: "Feishu or Lark",
	alert.WeCom: "WeCom", alert.Email: "E-mail", alert.Webhook: "Webhook",
}

var eventNames = map[alert.Event]string{
	alert.RunFailed:    "A run has failed, and no retry follows",
	alert.JobRecovered: "A job succeeds again",
	alert.RunMissed:    "A planned time was missed",
	alert.RunStuck:     "A run is stuck",
	alert.RunSlow:      "A run takes longer than expected",
	alert.AppDown:      "An app has no live worker",
	alert.AppRecovered: "An app has a worker again",
}

func (channelView) ServiceOptions() []option {
	return each.Map(alert.Kinds(), func(kind alert.Kind) option { return option{string(kind), serviceNames[kind]} })
}

func (channelView) EventOptions() []option {
	return each.Map(alert.Events(), func(event alert.Event) option { return option{string(event), eventNames[event]} })
}

func formOfChannel(info alert.ChannelInfo) *form {
	events := info.Events
	if len(events) == 0 {
		events = alert.Events()
	}
	f := newForm(url.Values{
		"name": {info.Name}, "kind": {string(info.Kind)},
		"events":   each.Map(events, func(event alert.Event) string { return string(event) }),
		"username": {info.Username}, "from": {info.From}, "to": {strings.Join(info.To, ", ")},
	})
	if info.Kind == alert.Email {
		f.Set("server", info.Server)
	}
	if info.Default {
		f.Set("default", "true")
	}
	if info.AnyAddress {
		f.Set("anyAddress", "true")
	}
	return f
}

// channelRules merge the service, its address and its secrets as one field, since
// a URL or a password is good for one service only.
func channelRules(stamp string) editRules {
	return editRules{
		Rules: merge.Rules{
			Together: map[string]string{"url": "kind", "secret": "kind", "server": "kind", "username": "kind", "password": "kind"},
			Sets:     map[string]merge.Set{"events": {}},
		},
		stamps:   map[string]string{"url": stamp, "secret": stamp, "password": stamp},
		describe: describeChannelClash,
	}
}

func describeChannelClash(field string, side *form) string {
	if field != "kind" {
		return ""
	}
	parts := slices.Concat([]string{serviceNames[alert.Kind(side.Get("kind"))]}, side.All("server"), side.All("username"))
	if side.Has("url") || side.Has("secret") || side.Has("password") {
		parts = append(parts, "with a new URL or secret, which is never shown")
	}
	return strings.Join(parts, ", ")
}

// channel reads only the inputs that show for the chosen service.
func (f *form) channel(stored alert.ChannelInfo) (alert.Channel, error) {
	c := alert.Channel{Name: f.Text("name"), Kind: alert.Kind(f.Text("kind")), Default: f.Checked("default", "true")}
	switch c.Kind {
	case alert.Email:
		c.Username, c.Secret, c.From, c.To = f.Text("username"), f.Get("password"), f.Text("from"), f.items("to")
		c.AnyAddress = f.Checked("anyAddress", "true")
		if f.Text("server") != stored.Server { // the stored password is kept only if no server is given
			c.URL = f.Text("server")
		}
	case alert.Webhook, alert.DingTalk, alert.Feishu:
		c.URL, c.Secret = f.Text("url"), f.Text("secret")
	default:
		c.URL = f.Text("url")
	}
	chosen := f.All("events")
	if len(chosen) == 0 {
		return c, &jobs.FieldError{Field: "events", Problem: "choose at least one"}
	}
	if len(chosen) < len(alert.Events()) { // no list means all events, also those that a later version adds
		c.Events = each.Map(chosen, func(event string) alert.Event { return alert.Event(event) })
	}
	return c, nil
}

// forMailInputs moves a complaint to the input that e-mail has for that field.
func forMailInputs(err error, channel alert.Channel) error {
	inputs := map[string]string{"url": "server", "secret": "password"}
	if refused, ok := errors.AsType[*jobs.FieldError](err); ok && channel.Kind == alert.Email && inputs[refused.Field] != "" {
		return &jobs.FieldError{Field: inputs[refused.Field], Problem: refused.Problem}
	}
	return err
}
