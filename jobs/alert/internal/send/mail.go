package send

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/wneessen/go-mail"

	"github.com/punctual/punctual/jobs/internal/check"
)

const (
	alertsPerMail  = 200
	longestSubject = 150
)

func (s *Sender) mail(ctx context.Context, target Target, message Message) error {
	client, err := mail.NewClient(target.URL.Hostname(), s.mailOptions(ctx, target)...)
	if err != nil {
		return err
	}
	if err := client.DialWithContext(ctx); err != nil {
		return err
	}
	defer client.Close()

	// One letter each, or a single closed mailbox would keep it from all of them.
	var refusals []error
	final, content := true, false
	for _, to := range target.To {
		letter, err := newLetter(target.From, to, message.first(alertsPerMail))
		if err == nil {
			err = client.Send(letter)
		}
		if err == nil {
			continue
		}
		refusals = append(refusals, err)
		refusal, ok := errors.AsType[*mail.SendError](err)
		isFinal := ok && refusal.ErrorCode()/100 == 5
		final = final && isFinal
		content = content || isFinal && refusal.Reason == mail.ErrSMTPDataClose
	}
	if refusals == nil {
		return nil
	}
	return &Error{Text: errors.Join(refusals...).Error(), Answered: true, Content: content, Partial: final && len(refusals) < len(target.To)}
}

func newLetter(from, to string, message Message) (*mail.Msg, error) {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(letter.From(from), letter.To(to)); err != nil {
		return nil, err
	}
	subject := message.title()
	if len(message.Alerts)+message.More == 1 {
		subject += ": " + oneLine(message.Alerts[0].Text)
	}
	letter.Subject(check.Clip(subject, longestSubject))
	letter.SetGenHeader("Auto-Submitted", "auto-generated") // so that no out-of-office reply comes
	letter.SetBodyString(mail.TypeTextPlain, message.plainText(func(text string) string { return text })+"\n")
	return letter, nil
}

func (s *Sender) mailOptions(ctx context.Context, target Target) []mail.Option {
	host, implicitTLS := target.URL.Hostname(), target.URL.Scheme == "smtps"
	config := s.tls.Clone()
	config.ServerName = host
	options := []mail.Option{
		mail.WithTimeout(timeout), mail.WithTLSConfig(config),
		mail.WithoutRset(), // its failure would count against a letter that has been accepted
		mail.WithDialContextFunc(func(_ context.Context, network, _ string) (net.Conn, error) {
			address := net.JoinHostPort(host, strconv.Itoa(mailPort(target))) // the library's own lacks IPv6's brackets
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				return nil, fmt.Errorf("mail server: %w", err)
			}
			// The library heeds no context once it has dialed, and leaves a failed login open.
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			if implicitTLS {
				return tls.Client(conn, config), nil
			}
			return conn, nil
		}),
	}
	switch {
	case implicitTLS:
		options = append(options, mail.WithSSL())
	case target.Username == "" || isLoopback(host):
		// No password crosses a network. Relays mostly have self-signed certificates,
		// and unchecked TLS is no worse than the plain text that would do otherwise.
		config.InsecureSkipVerify = true
		options = append(options, mail.WithTLSPolicy(mail.TLSOpportunistic))
	default:
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	}
	if target.Username != "" {
		options = append(options, mail.WithUsername(target.Username), mail.WithPassword(target.Secret),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin, mail.SMTPAuthCramMD5))
	}
	return options
}

func mailPort(target Target) int {
	port, err := strconv.Atoi(target.URL.Port())
	switch {
	case err == nil:
		return port
	case target.URL.Scheme == "smtps":
		return mail.DefaultPortSSL
	case target.Username != "":
		return mail.DefaultPortTLS
	}
	return mail.DefaultPort
}

// isLoopback knows the names to which the library sends a password without TLS.
func isLoopback(host string) bool {
	return host == "localhost" || host == "::1" || host == "127.0.0.1"
}
