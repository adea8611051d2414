package alert

import (
	"cmp"
	"fmt"
	"net/mail"
	"net/url"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert/internal/send"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/notice"
)

// Channel is a place that alerts go to. Its URL and Secret can be set, and never read.
type Channel struct {
	Name    string  `json:"name"`
	Kind    Kind    `json:"kind"`
	Default bool    `json:"default,omitempty"` // it hears of the jobs that name no channel, nor does their app
	Events  []Event `json:"events,omitempty"`  // empty means all

	// URL is the webhook's, or for [Email] the server's: smtp://host:port, or
	// smtps:// for TLS from the start.
	URL string `json:"url,omitempty"`
	// Secret is the signing key of a [Webhook], [DingTalk] or [Feishu], or the password for [Email].
	Secret string `json:"secret,omitempty"`

	// For Email.
	Username   string   `json:"username,omitempty"`
	From       string   `json:"from,omitempty"`
	To         []string `json:"to,omitempty"`
	AnyAddress bool     `json:"anyAddress,omitempty"` // it also mails the addresses that jobs and apps name as channels
}

// Kind is the service behind a channel.
type Kind string

// The kinds of channel.
const (
	Webhook  Kind = send.Webhook
	Slack    Kind = send.Slack
	DingTalk Kind = send.DingTalk
	Feishu   Kind = send.Feishu // and Lark
	WeCom    Kind = send.WeCom
	Teams    Kind = send.Teams
	Email    Kind = send.Email
)

// Kinds lists every kind.
func Kinds() []Kind { return []Kind{Slack, Teams, DingTalk, Feishu, WeCom, Email, Webhook} }

// Event is what an alert tells of.
type Event string

// The events.
const (
	RunFailed    Event = notice.Failed       // and no retry follows
	JobRecovered Event = notice.Recovered    // a run succeeded after one that failed
	RunMissed    Event = notice.Missed       // planned times got no run
	RunStuck     Event = notice.Stuck        // a run goes on well past its timeout, or after it was canceled
	RunSlow      Event = notice.Slow         // an attempt takes longer than the job's ExpectedDuration
	AppDown      Event = notice.AppDown      // an app with active jobs has had no live worker for a minute
	AppRecovered Event = notice.AppRecovered // it has one again
)

// Events lists every event.
func Events() []Event {
	return []Event{RunFailed, JobRecovered, RunMissed, RunStuck, RunSlow, AppDown, AppRecovered}
}

// Names that no stored channel can have.
const (
	None         = "none"      // as the channel of a job or an app, turns its alerts off
	FixedWebhook = "--webhook" // the channel that Config.Webhook makes
)

// Limits, past which a channel is refused.
const (
	maxChannels   = 200
	maxRecipients = 50
	maxURL        = 4096
	maxSecret     = 1024
)

func (c Channel) hears(event string) bool {
	return len(c.Events) == 0 || slices.Contains(c.Events, Event(event))
}

// target says where to send. The recipient is for [Email] only.
func (c Channel) target(recipient string) send.Target {
	address, _ := url.Parse(c.URL) // it was checked when it was put
	return send.Target{Kind: string(c.Kind), URL: address, Secret: c.Secret, Username: c.Username, From: c.From, To: recipient}
}

// tidy mends what comes with typing and pasting: blanks, case, and a missing smtp://.
func (c Channel) tidy() Channel {
	c.Name, c.URL = strings.TrimSpace(c.Name), strings.TrimSpace(c.URL)
	c.Username, c.From = strings.TrimSpace(c.Username), strings.TrimSpace(c.From)
	c.Kind = Kind(strings.ReplaceAll(string(check.Keyword(c.Kind)), "-", ""))
	c.Events = each.Map(c.Events, func(e Event) Event { return Event(strings.ToLower(strings.TrimSpace(string(e)))) })
	c.To = tidyList(c.To)
	if c.Kind != Email { // a password may have blanks at its ends
		c.Secret = strings.TrimSpace(c.Secret)
	} else if c.URL != "" && !strings.Contains(c.URL, "://") {
		c.URL = "smtp://" + c.URL
		if strings.HasSuffix(c.URL, ":465") {
			c.URL = "smtps" + strings.TrimPrefix(c.URL, "smtp")
		}
	}
	return c
}

// tidyList leaves out blank and repeated entries.
func tidyList(list []string) (tidy []string) {
	seen := map[string]bool{"": true}
	for _, entry := range each.Map(list, strings.TrimSpace) {
		if !seen[entry] {
			tidy = append(tidy, entry)
		}
		seen[entry] = true
	}
	return tidy
}

func (c Channel) check() *jobs.FieldError {
	fault := cmp.Or(
		check.Name("name", c.Name),
		check.Needs(c.Kind == "", "kind", "a value, such as slack or email"),
		check.OneOf("kind", c.Kind, Kinds()...),
		check.Count("events", len(c.Events), len(Events())),
		check.Text("url", c.URL, maxURL),
		check.Text("secret", c.Secret, maxSecret),
	)
	if strings.EqualFold(c.Name, None) || strings.HasPrefix(c.Name, "-") || strings.ContainsAny(c.Name, "@,") {
		fault = cmp.Or(fault, check.Invalid("name", "cannot be %q, start with a dash, or hold @ or a comma", None))
	}
	for i, event := range c.Events {
		field := fmt.Sprintf("events[%d]", i)
		fault = cmp.Or(fault, check.Needs(event == "", field, "a value"), check.OneOf(field, event, Events()...))
	}
	if c.Kind == Email {
		return cmp.Or(fault, c.checkMail())
	}
	return cmp.Or(fault, c.checkChat())
}

func (c Channel) checkChat() *jobs.FieldError {
	_, fault := parseURL("url", c.URL, "https", "http")
	switch {
	case fault != nil:
		return fault
	case c.Secret != "" && c.Kind != Webhook && c.Kind != DingTalk && c.Kind != Feishu:
		return check.Invalid("secret", "%s takes none: its URL is its secret", c.Kind)
	case c.Username != "" || c.From != "" || len(c.To) > 0 || c.AnyAddress:
		return check.Invalid("kind", "only email takes username, from, to and anyAddress")
	}
	return nil
}

func (c Channel) checkMail() *jobs.FieldError {
	server, fault := parseURL("url", c.URL, "smtp", "smtps")
	if fault == nil && (server.User != nil || strings.Trim(server.Path, "/") != "" || server.RawQuery != "") {
		fault = check.Invalid("url", "is only the server, as in smtp://mail.example.com:587: a login goes in username and secret")
	}
	fault = cmp.Or(fault,
		check.OptionalName("username", c.Username),
		check.Needs(c.Username != "" && c.Secret == "", "secret", "the user's password"),
		check.Needs(c.Username == "" && c.Secret != "", "username", "a value, since there is a password"),
		checkAddress("from", c.From),
		check.Needs(len(c.To) == 0, "to", "at least one address"),
		check.Count("to", len(c.To), maxRecipients),
	)
	for i, to := range c.To {
		fault = cmp.Or(fault, checkAddress(fmt.Sprintf("to[%d]", i), to))
	}
	return fault
}

func checkAddress(field, text string) *jobs.FieldError {
	if _, err := mail.ParseAddress(text); err != nil || len(text) > jobs.MaxName {
		return check.Invalid(field, "%.60q is not one address, such as ops@example.com", text)
	}
	return nil
}

// parseURL accepts two schemes. Its error does not quote the URL, which may be a secret.
func parseURL(field, text string, scheme, otherScheme string) (*url.URL, *jobs.FieldError) {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Scheme != scheme && address.Scheme != otherScheme {
		return nil, check.Invalid(field, "must be a URL that starts with %s:// or %s://", scheme, otherScheme)
	}
	return address, nil
}
