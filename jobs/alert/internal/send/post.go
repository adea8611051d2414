package send

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"
)

// A service is one that takes JSON by HTTP.
type service struct {
	maxAlerts int // that a message spells out
	maxBytes  int // of a body
	body      func(m Message, secret string, now time.Time) any
	sign      func(request *http.Request, body []byte, secret string, now time.Time) // nil if there is no signature, or it is in the body
	confirms  bool                                                                   // whether a successful reply has the code 0 in its body
}

// readable is how many alerts a chat message lists. People read no more.
const readable = 10

var services = map[string]service{
	Webhook:  {maxAlerts: 100, maxBytes: 64 << 10, body: webhookBody, sign: signWebhook},
	Slack:    {maxAlerts: readable, maxBytes: 4000, body: slackBody},
	DingTalk: {maxAlerts: readable, maxBytes: 20_000, body: textBody, sign: signDingTalk, confirms: true},
	Feishu:   {maxAlerts: readable, maxBytes: 20_000, body: feishuBody, confirms: true},
	WeCom:    {maxAlerts: readable, maxBytes: 2048, body: textBody, confirms: true},
	Teams:    {maxAlerts: readable, maxBytes: 20_000, body: teamsBody}, // its 28 KB include what Teams adds
}

func (s *Sender) post(ctx context.Context, target Target, message Message) error {
	service, now := services[target.Kind], time.Now()
	body, err := service.encode(message, target.Secret, now)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.URL.String(), bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if service.sign != nil && target.Secret != "" {
		service.sign(request, body, target.Secret, now)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	const longestReply = 16 << 10
	reply, err := io.ReadAll(io.LimitReader(response.Body, longestReply))
	if err != nil && service.confirms {
		return err
	}
	return service.judge(response, reply)
}

// encode spells out as many of the alerts as fit.
func (s service) encode(message Message, secret string, now time.Time) ([]byte, error) {
	for n := min(len(message.Alerts), s.maxAlerts); ; n-- {
		body, err := json.Marshal(s.body(message.first(n), secret, now))
		if err != nil || len(body) <= s.maxBytes || n <= 1 {
			return body, err
		}
	}
}

func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

func hmacSHA256(key string, data []byte) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(data)
	return mac.Sum(nil)
}
