// Package send delivers one message to one service. It knows each service's
// body, signature, size limit and ways to say no.
package send

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
)

// The kinds of target.
const (
	Webhook  = "webhook"
	Slack    = "slack"
	DingTalk = "dingtalk"
	Feishu   = "feishu"
	WeCom    = "wecom"
	Teams    = "teams"
	Email    = "email"
)

// timeout is for one message, from the dial to the last reply.
const timeout = 15 * time.Second

// Target is where a message goes.
type Target struct {
	Kind   string
	URL    *url.URL
	Secret string // a signing key, or the mail server's password

	// For Email.
	Username, From, To string
}

// Error says why a message did not arrive. It holds none of the target's secrets.
type Error struct {
	Text     string
	Answered bool          // the service was reached, so another message or recipient may fare better
	Content  bool          // the service objects to what the message says
	Wait     time.Duration // the service wants no message at all for this long
	Lasting  bool          // the mail server refuses the recipient with a permanent code
}

func (e *Error) Error() string { return e.Text }

// Sender delivers messages. Its methods may be called from any goroutine.
type Sender struct {
	tls    *tls.Config
	client *http.Client
}

// NewSender returns a sender that trusts what config does, or if that is nil,
// the system's authorities.
func NewSender(config *tls.Config) *Sender {
	if config == nil {
		config = &tls.Config{}
	}
	return &Sender{tls: config, client: &http.Client{
		// Messages are rare, so a connection that was kept open would mostly have gone stale.
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true},
		// A redirect would turn the POST into a GET, which some page then answers with 200.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Send returns nil once the service has accepted the message.
func (s *Sender) Send(ctx context.Context, target Target, message Message) *Error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	deliver := s.post
	if target.Kind == Email {
		deliver = s.mail
	}
	err := deliver(ctx, target, message)
	if err == nil {
		return nil
	}
	failure, explained := errors.AsType[*Error](err)
	if !explained {
		failure = &Error{Text: err.Error()}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		failure.Text = "no answer within " + timeout.String()
	}
	const longest = 300
	failure.Text = check.Clip(oneLine(target.redact(failure.Text)), longest)
	return failure
}
