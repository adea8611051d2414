package send_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs/alert/internal/send"
	"github.com/punctual/punctual/jobs/internal/alerttest"
)

const link = "https://punctual.example/runs/7"

var (
	chatKinds = []string{send.Slack, send.DingTalk, send.Feishu, send.WeCom, send.Teams}
	sender    = send.NewSender(nil)
)

func target(t *testing.T, kind, address, secret string) send.Target {
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	return send.Target{Kind: kind, URL: parsed, Secret: secret}
}

func saying(text string, n int) send.Message {
	m := send.Message{MoreLink: "https://punctual.example/runs"}
	for range n {
		m.Alerts = append(m.Alerts, send.Alert{Event: "run.failed", Text: text, Owner: "Ann", Count: 3, Link: link})
	}
	return m
}

func forEachChat(t *testing.T, test func(t *testing.T, chat *alerttest.Chat, to send.Target)) {
	for _, kind := range chatKinds {
		t.Run(kind, func(t *testing.T) {
			chat := alerttest.NewChat(t, kind)
			test(t, chat, target(t, kind, chat.URL, chat.Key))
		})
	}
}

func TestEachServiceShowsTheAlert(t *testing.T) {
	forEachChat(t, func(t *testing.T, chat *alerttest.Chat, to send.Target) {
		require.Nil(t, sender.Send(t.Context(), to, saying("Job 对账 failed", 1)))
		require.Len(t, chat.Messages(), 1)
		assert.Contains(t, chat.Messages()[0], "Job 对账 failed [3 times] [owner: Ann]")
		assert.Contains(t, chat.Messages()[0], link)
	})
}

func TestAnyMessageFitsItsService(t *testing.T) {
	forEachChat(t, func(t *testing.T, chat *alerttest.Chat, to send.Target) {
		for i, text := range []string{"short", strings.Repeat("失", 2000), strings.Repeat(`<&"`, 2000)} {
			require.Nil(t, sender.Send(t.Context(), to, saying(text, 1000)))
			shown := chat.Messages()[i]
			assert.Contains(t, shown, "Punctual: 1000 alerts")
			assert.Contains(t, shown, fmt.Sprintf("And %d more.", 1000-strings.Count(shown, link)))
			assert.Contains(t, shown, link)
		}
	})
}

func TestTextCannotMentionAnyone(t *testing.T) {
	const text = `<!channel> <@U1> <@all> <at user_id="all">x</at> <at>team</at> @all @ALL @here @everyone @channel @所有人 @_all` + "\n\nJob b recovered"
	forEachChat(t, func(t *testing.T, chat *alerttest.Chat, to send.Target) {
		message := saying(text, 1)
		message.Alerts[0].Owner = text
		require.Nil(t, sender.Send(t.Context(), to, message))
		assert.NotRegexp(t, `(?i)<|@(_?all|here|everyone|channel|所有人)|\nJob b`, chat.Messages()[0])
	})
}

func TestARefusalIsNeverADelivery(t *testing.T) {
	forEachChat(t, func(t *testing.T, chat *alerttest.Chat, to send.Target) {
		wrongToken := target(t, to.Kind, strings.Replace(chat.URL, alerttest.Token, "wrong-t0ken", 1), chat.Key)
		assert.NotNil(t, sender.Send(t.Context(), wrongToken, saying("a", 1)))
		if chat.Key != "" {
			assert.ErrorContains(t, sender.Send(t.Context(), target(t, to.Kind, chat.URL, "wrong"), saying("a", 1)), "sign")
		}
		if to.Kind != send.Slack { // which does take a plain webhook's body
			assert.NotNil(t, sender.Send(t.Context(), target(t, send.Webhook, chat.URL, ""), saying("a", 1)))
		}
		assert.Empty(t, chat.Messages())
	})
}

func TestARateLimitSaysHowLongToWait(t *testing.T) {
	want := map[string]time.Duration{
		send.Slack: 7 * time.Second, send.DingTalk: 10 * time.Minute, send.Feishu: 10 * time.Second, send.WeCom: time.Minute, send.Teams: 30 * time.Second,
	}
	forEachChat(t, func(t *testing.T, _ *alerttest.Chat, to send.Target) {
		var failure *send.Error
		for i := 0; i < 200 && failure == nil; i++ {
			failure = sender.Send(t.Context(), to, saying("a", 1))
		}
		require.NotNil(t, failure)
		assert.Equal(t, want[to.Kind], failure.Wait)
	})
}

func TestARateLimitIsKnownByItsCodeOrItsText(t *testing.T) {
	for _, c := range []struct {
		kind, body string
		status     int
		wait       time.Duration
	}{
		{send.DingTalk, `{"errcode":660026,"errmsg":"sending too many messages per minute"}`, 200, time.Minute},
		{send.Webhook, `{"errcode":660026}`, 200, time.Minute},
		{send.Feishu, `{"code":9499,"msg":"too many request","data":{}}`, 400, 30 * time.Second},
		{send.Feishu, `{"code":9499,"msg":"too many request","data":{}}`, 200, 30 * time.Second},
		{send.Feishu, `{"code":9499,"msg":"Bad Request","data":{}}`, 400, 0},
	} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.body, c.status) })
		failure := sender.Send(t.Context(), target(t, c.kind, address, ""), saying("a", 1))
		require.NotNil(t, failure, c)
		assert.Equal(t, c.wait, failure.Wait, c)
	}
}

func TestTeamsShowsNoTextAsMarkdown(t *testing.T) {
	chat := alerttest.NewChat(t, send.Teams)
	require.Nil(t, sender.Send(t.Context(), target(t, send.Teams, chat.URL, ""), saying("daily_report: */5 * in __init__ [x](y)", 1)))
	assert.Contains(t, chat.Messages()[0], "daily_report: ∗/5 ∗ in ＿＿init＿＿ [x] (y)")
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestWhatCountsAsAccepted(t *testing.T) {
	for _, c := range []struct {
		kind, body string
		status     int
		accepted   bool
	}{
		{send.Webhook, "", 204, true},
		{send.Webhook, `{"code":200,"msg":"ok"}`, 200, true},
		{send.Webhook, `{"code":"done"}`, 200, true},
		{send.Webhook, `{"ok":false,"error":"invalid_auth"}`, 200, false},
		{send.Webhook, "", 307, false},
		{send.Teams, "", 202, true},
		{send.WeCom, "<html>Sign in to the proxy</html>", 200, false},
		{send.Feishu, `{"code":"done"}`, 200, false},
	} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		assert.Equal(t, c.accepted, sender.Send(t.Context(), target(t, c.kind, address, ""), saying("a", 1)) == nil, c)
	}
}

func TestAWebhookIsSigned(t *testing.T) {
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		mac := hmac.New(sha256.New, []byte("key"))
		_, _ = io.Copy(mac, r.Body)
		assert.Equal(t, fmt.Sprintf("sha256=%x", mac.Sum(nil)), r.Header.Get("X-Punctual-Signature"))
	})
	require.Nil(t, sender.Send(t.Context(), target(t, send.Webhook, address, "key"), saying("a", 1)))
}

func TestErrorsHoldNoSecret(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	for _, address := range []string{
		closed.URL,
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, strings.Repeat("x", 230)+r.RequestURI, http.StatusBadGateway)
		}),
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, url.QueryEscape(r.URL.Path)+" has no token "+r.FormValue("token")+" "+r.URL.RawQuery, http.StatusForbidden)
		}),
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "http://[bad"+r.RequestURI)
			w.WriteHeader(http.StatusFound)
		}),
	} {
		address = strings.Replace(address, "//", "//user:s3cret-a@", 1) + "/hook/s3cret-b?token=s3cret%2Bc"
		failure := sender.Send(t.Context(), target(t, send.DingTalk, address, "s3cret-d"), saying("a", 1))
		require.NotNil(t, failure)
		assert.NotRegexp(t, `s3c|sign=[^\[]`, failure.Text)
	}
}
