package send

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"strconv"

	"github.com/wneessen/go-mail"

	"github.com/punctual/punctual/jobs/internal/check"
)

const (
	alertsPerMail  = 200
	longestSubject = 150
)

// mail sends one letter to one recipient, on a connection of its own.
func (s *Sender) mail(ctx context.Context, target Target, message Message) error {
	letter, err := newLetter(target.From, target.To, message.first(alertsPerMail))
	if err != nil {
		return &Error{Text: err.Error(), Answered: true}
	}
	// We dial, and not the library, because the greeting may need our own IP address.
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(target.URL.Hostname(), strconv.Itoa(mailPort(target))))
	if err != nil {
		return fmt.Errorf("mail server: %w", err)
	}
	// The library heeds no context once it has dialed, and leaves a failed login open.
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	client, err := mail.NewClient(target.URL.Hostname(), s.mailOptions(conn, target)...)
	if err != nil {
		return err
	}
	if err := client.DialWithContext(ctx); err != nil {
		return err
	}
	defer client.Close()

	err = client.Send(letter)
	if err == nil {
		return nil
	}
	failure := &Error{Text: err.Error(), Answered: true}
	if refusal, ok := errors.AsType[*mail.SendError](err); ok && refusal.ErrorCode()/100 == 5 {
		failure.Content = refusal.Reason == mail.ErrSMTPDataClose
		failure.Lasting = refusal.Reason == mail.ErrSMTPRcptTo
	}
	return failure
}

// greetingName is what we call ourselves in EHLO. Many relays refuse a name that
// is not a full domain name, as a container's seldom is. RFC 5321, section 4.1.4,
// has such a client give its IP address in brackets.
func greetingName(hostname string, local netip.Addr) string {
	local = local.Unmap().WithZone("")
	switch {
	case fullName.MatchString(hostname):
		return hostname
	case local.Is6():
		return "[IPv6:" + local.String() + "]"
	}
	return "[" + local.String() + "]"
}

var fullName = regexp.MustCompile(`(?i)^([a-z0-9-]+\.)+[a-z][a-z0-9-]*$`)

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

func (s *Sender) mailOptions(conn net.Conn, target Target) []mail.Option {
	host, implicitTLS := target.URL.Hostname(), target.URL.Scheme == "smtps"
	config := s.tls.Clone()
	config.ServerName = host
	hostname, _ := os.Hostname() // if there is none, greetingName uses the IP address
	options := []mail.Option{
		mail.WithTimeout(timeout), mail.WithTLSConfig(config),
		mail.WithHELO(greetingName(hostname, conn.LocalAddr().(*net.TCPAddr).AddrPort().Addr())),
		mail.WithoutRset(), // a failed RSET would count against a letter that has been accepted
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) {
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
