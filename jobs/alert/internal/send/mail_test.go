package send_test

import (
	"io"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs/alert/internal/send"
	"github.com/punctual/punctual/jobs/internal/alerttest"
)

func mailTarget(t *testing.T, server *alerttest.MailServer, password, to string) send.Target {
	result := target(t, send.Email, server.URL, password)
	result.From, result.To = "Punctual <punctual@example.com>", to
	if password != "" {
		result.Username = "punctual"
	}
	return result
}

func TestMailArrivesInEveryMode(t *testing.T) {
	for mode, password := range map[alerttest.Mode]string{
		alerttest.Plain: "", alerttest.Relay: "", alerttest.StartTLS: alerttest.Password, alerttest.SMTPS: alerttest.Password,
	} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			server := alerttest.NewMailServer(t, mode)
			trusting := sender
			if mode == alerttest.SMTPS {
				assert.ErrorContains(t, sender.Send(t.Context(), mailTarget(t, server, password, "ann@example.com"), saying("a", 1)), "certificate")
				trusting = send.NewSender(server.Trust)
			}
			if password != "" {
				assert.ErrorContains(t, trusting.Send(t.Context(), mailTarget(t, server, "wrong", "ann@example.com"), saying("a", 1)), "535")
			}
			require.Nil(t, trusting.Send(t.Context(), mailTarget(t, server, password, "ann@example.com"), saying("a", 1)))
			letter := server.Next(t)
			assert.Equal(t, []string{"ann@example.com"}, letter.To)
			assert.Equal(t, mode != alerttest.Plain, letter.TLS)
		})
	}
}

func TestTextCannotAddAHeader(t *testing.T) {
	server := alerttest.NewMailServer(t, alerttest.Plain)
	require.Nil(t, sender.Send(t.Context(), mailTarget(t, server, "", "ann@example.com"), saying("对账 failed\r\nBcc: eve@example.com\r\n.\r\n", 1)))
	letter, err := mail.ReadMessage(strings.NewReader(server.Next(t).Text))
	require.NoError(t, err)
	assert.Empty(t, letter.Header.Get("Bcc"))
	subject, err := new(mime.WordDecoder).DecodeHeader(letter.Header.Get("Subject"))
	require.NoError(t, err)
	assert.Equal(t, "Punctual: 对账 failed Bcc: eve@example.com .", subject)
	body, err := io.ReadAll(quotedprintable.NewReader(letter.Body))
	require.NoError(t, err)
	assert.Contains(t, string(body), link)
}

func TestARefusedRecipientSaysNothingOfTheOthers(t *testing.T) {
	server := alerttest.NewMailServer(t, alerttest.Plain)
	for to, lasting := range map[string]bool{"gone@example.com": true, "greylisted@example.com": false} {
		failure := sender.Send(t.Context(), mailTarget(t, server, "", to), saying("a", 1))
		require.ErrorContains(t, failure, to)
		assert.True(t, failure.Answered)
		assert.Equal(t, lasting, failure.Lasting)
	}
}

func TestAPasswordCrossesANetworkOnlyUnderCheckedTLS(t *testing.T) {
	// Loopback under a name that counts as another machine's.
	remote := func(mode alerttest.Mode) (*alerttest.MailServer, send.Target) {
		server := alerttest.NewMailServer(t, mode)
		server.URL = strings.Replace(server.URL, "127.0.0.1", "[::ffff:127.0.0.1]", 1)
		return server, mailTarget(t, server, alerttest.Password, "ann@example.com")
	}
	_, plain := remote(alerttest.Plain)
	assert.ErrorContains(t, sender.Send(t.Context(), plain, saying("a", 1)), "STARTTLS")

	server, secure := remote(alerttest.StartTLS)
	assert.ErrorContains(t, sender.Send(t.Context(), secure, saying("a", 1)), "certificate")
	assert.Nil(t, send.NewSender(server.Trust).Send(t.Context(), secure, saying("a", 1)))
}
