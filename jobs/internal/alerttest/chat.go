// Package alerttest has stand-ins for the services that take alerts. Each
// follows its service's documentation, faults included: most say no with HTTP 200.
package alerttest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// The secrets of every stand-in.
const (
	Token      = "t0ken-3f9a61c2"
	SigningKey = "SEC5d1c0ffee"
)

// Chat is one group's bot or webhook, on loopback.
type Chat struct {
	URL string // with the token
	Key string // the signing key that it asks for, if any

	mu       sync.Mutex
	calls    []time.Time
	messages []string
}

// A call is one request to a stand-in.
type call struct {
	*http.Request
	w    http.ResponseWriter
	body []byte
	chat *Chat
}

var dialects = map[string]struct {
	path, key string
	take      func(call) (shown string)
}{
	"webhook":  {"/hook/" + Token, "", webhook},
	"slack":    {"/services/T01/B01/" + Token, "", slack},
	"dingtalk": {"/robot/send?access_token=" + Token, SigningKey, dingTalk},
	"feishu":   {"/open-apis/bot/v2/hook/" + Token, SigningKey, feishu},
	"wecom":    {"/cgi-bin/webhook/send?key=" + Token, "", weCom},
	"teams":    {"/webhookb2/a@b/IncomingWebhook/" + Token, "", teams},
}

// NewChat serves a kind of channel until the test ends.
func NewChat(t testing.TB, kind string) *Chat {
	dialect := dialects[kind]
	chat := &Chat{Key: dialect.key}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		chat.mu.Lock()
		defer chat.mu.Unlock()
		chat.calls = append(chat.calls, time.Now())
		if shown := dialect.take(call{r, w, body, chat}); shown != "" {
			chat.messages = append(chat.messages, shown)
		}
	}))
	t.Cleanup(server.Close)
	chat.URL = server.URL + dialect.path
	return chat
}

// Messages returns the text that the group has seen, or a webhook's bodies.
func (c *Chat) Messages() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.messages)
}

func (c call) hasToken() bool { return strings.HasSuffix(strings.Split(c.RequestURI, "&")[0], Token) }

func (c call) exceeds(limit int, per time.Duration) bool {
	calls := c.chat.calls
	return len(calls) > limit && time.Since(calls[len(calls)-1-limit]) < per
}

func (c call) answer(status int, body string) string {
	c.w.WriteHeader(status)
	_, _ = io.WriteString(c.w, body)
	return ""
}

func (c call) errcode(code int, message string) string {
	return c.answer(http.StatusOK, fmt.Sprintf(`{"errcode":%d,"errmsg":%q}`, code, message))
}

func (c call) code(code int, message string) string {
	return c.answer(http.StatusOK, fmt.Sprintf(`{"code":%d,"data":{},"msg":%q}`, code, message))
}

func sign(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func isRecent(timestamp string, unit time.Duration) bool {
	n, _ := strconv.ParseInt(timestamp, 10, 64)
	return time.Since(time.Unix(0, n*int64(unit))).Abs() < time.Hour
}

// webhook repeats an unknown path in its answer, as many web frameworks do.
func webhook(c call) string {
	if !c.hasToken() {
		return c.answer(http.StatusNotFound, "Cannot POST "+c.URL.Path)
	}
	return string(c.body)
}

func slack(c call) string {
	var body struct{ Text string }
	switch {
	case !c.hasToken():
		return c.answer(http.StatusNotFound, "no_service")
	case json.Unmarshal(c.body, &body) != nil:
		return c.answer(http.StatusBadRequest, "invalid_payload")
	case body.Text == "":
		return c.answer(http.StatusBadRequest, "no_text")
	case c.exceeds(5, 5*time.Second): // one a second, with short bursts
		c.w.Header().Set("Retry-After", "7")
		return c.answer(http.StatusTooManyRequests, "rate_limited")
	}
	c.answer(http.StatusOK, "ok")
	return body.Text
}

type textMessage struct {
	Msgtype string
	Text    struct{ Content string }
}

func dingTalk(c call) string {
	var body textMessage
	timestamp := c.FormValue("timestamp")
	switch {
	case c.FormValue("access_token") != Token:
		return c.errcode(300005, "token is not exist")
	case !strings.HasPrefix(c.Header.Get("Content-Type"), "application/json"):
		return c.errcode(43004, "无效的HTTP HEADER Content-Type")
	case json.Unmarshal(c.body, &body) != nil || body.Msgtype != "text":
		return c.errcode(40035, "缺少参数 json")
	case !isRecent(timestamp, time.Millisecond) || c.FormValue("sign") != sign(SigningKey, timestamp+"\n"+SigningKey):
		return c.errcode(310000, "sign not match")
	case !strings.Contains(body.Text.Content, "Punctual"):
		return c.errcode(310000, "keywords not in content")
	case len(c.body) > 20_000:
		return c.errcode(460101, "message too long, exceed 20000 bytes")
	case strings.Contains(body.Text.Content, "unsafe.example"):
		return c.errcode(430101, "含有不安全的外链")
	case c.exceeds(20, time.Minute):
		return c.errcode(410100, "发送速度太快而限流")
	}
	c.errcode(0, "ok")
	return body.Text.Content
}

func weCom(c call) string {
	var body textMessage
	switch {
	case !c.hasToken():
		return c.errcode(93000, "invalid webhook url")
	case json.Unmarshal(c.body, &body) != nil || body.Msgtype != "text":
		return c.errcode(40008, "invalid message type")
	case len(body.Text.Content) > 2048:
		return c.errcode(40058, "text.content exceed max length")
	case c.exceeds(20, time.Minute):
		return c.errcode(45009, "api freq out of limit")
	}
	c.errcode(0, "ok")
	return body.Text.Content
}

func feishu(c call) string {
	var body struct {
		Timestamp, Sign string
		Type            string `json:"msg_type"`
		Content         struct{ Text string }
	}
	switch {
	case !c.hasToken():
		return c.code(19001, "param invalid: incoming webhook access token invalid")
	case json.Unmarshal(c.body, &body) != nil || body.Type != "text" || len(c.body) > 20_000:
		return c.code(9499, "Bad Request")
	case !isRecent(body.Timestamp, time.Second) || body.Sign != sign(body.Timestamp+"\n"+SigningKey, ""):
		return c.code(19021, "sign match fail or timestamp is not within one hour from current time")
	case !strings.Contains(body.Content.Text, "Punctual"):
		return c.code(19024, "Key Words Not Found")
	case c.exceeds(5, time.Second) || c.exceeds(100, time.Minute):
		return c.code(11232, "frequency limited")
	}
	c.code(0, "success")
	return body.Content.Text
}

func teams(c call) string {
	const failed = "Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error "
	type block struct{ Type, Text string }
	var body struct {
		Attachments []struct {
			ContentType string
			Content     struct {
				Type string
				Body []block
			}
		}
	}
	_ = json.Unmarshal(c.body, &body)
	switch cards := body.Attachments; {
	case !c.hasToken():
		return c.answer(http.StatusNotFound, "")
	case len(cards) != 1 || cards[0].ContentType != "application/vnd.microsoft.card.adaptive" || cards[0].Content.Type != "AdaptiveCard":
		return c.answer(http.StatusBadRequest, "Summary or Text is required.")
	case slices.ContainsFunc(cards[0].Content.Body, func(b block) bool { return b.Type != "TextBlock" }):
		return c.answer(http.StatusOK, failed+"400") // connectors are reported to refuse a RichTextBlock
	case len(c.body) > 21_000:
		return c.answer(http.StatusOK, failed+"413")
	case c.exceeds(4, time.Second):
		return c.answer(http.StatusOK, failed+"429")
	}
	c.answer(http.StatusOK, "1")
	var lines []string
	for _, b := range body.Attachments[0].Content.Body {
		lines = append(lines, b.Text)
	}
	return strings.Join(lines, "\n")
}
