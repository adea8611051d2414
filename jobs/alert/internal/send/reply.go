package send

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/punctual/punctual/internal/peer"
)

// reply has the fields in which services say no, most of them under HTTP 200.
// The reply to a plain webhook is checked for all of them, because people often
// give such a channel the URL of a chat service.
type reply struct {
	Errcode *int  `json:"errcode"` // DingTalk and WeCom
	Code    *int  `json:"code"`    // Feishu
	OK      *bool `json:"ok"`      // Slack's Web API
}

// penalties are the codes by which services say "too fast", with how long to wait.
var penalties = map[int]time.Duration{
	130101:   10 * time.Minute, // DingTalk
	410100:   10 * time.Minute, // DingTalk
	660026:   time.Minute,      // DingTalk
	45009:    time.Minute,      // WeCom
	11232:    10 * time.Second, // Feishu, when it is busy on the hour
	99991400: time.Minute,      // Feishu
}

// tooFast finds a rate limit that has no code of its own. Feishu's 9499, for one,
// also stands for a malformed body, and only its text tells the two apart.
var tooFast = regexp.MustCompile(`(?i)too many (request|message)|returned HTTP error 429`)

// teamsFailure is how a Teams connector passes on a refusal.
var teamsFailure = regexp.MustCompile(`^Webhook message delivery failed|^Microsoft Teams endpoint returned HTTP error`)

const (
	defaultPenalty = 30 * time.Second
	longestPenalty = time.Hour
)

// judge returns nil if the reply means that the message was taken.
func (s service) judge(response *http.Response, body []byte) error {
	var r reply
	if json.Unmarshal(body, &r) != nil {
		r = reply{} // many replies are plain text
	}
	code, hasCode := r.errorCode(s.confirms)
	failure := &Error{Text: fmt.Sprintf("HTTP %d %s", response.StatusCode, body), Answered: true}
	switch {
	case response.StatusCode/100 != 2, code != 0, r.OK != nil && !*r.OK, teamsFailure.Match(body):
	case s.confirms && !hasCode:
		failure.Text = "the answer is not this service's: " + failure.Text
	default:
		return nil
	}
	failure.Content = code >= 430101 && code <= 430104 // DingTalk's filter of links and words
	failure.Wait = penalties[code]
	if failure.Wait == 0 && (response.StatusCode == http.StatusTooManyRequests || tooFast.Match(body)) {
		failure.Wait = defaultPenalty
	}
	failure.Wait = min(cmp.Or(retryAfter(response.Header), failure.Wait), longestPenalty)
	return failure
}

// errorCode is zero for success. Many private servers answer {"code": 200} or
// {"code": 1} for success, so of an unknown server only Feishu's codes count.
func (r reply) errorCode(known bool) (code int, found bool) {
	switch {
	case r.Errcode != nil && (known || *r.Errcode != http.StatusOK):
		return *r.Errcode, true
	case r.Code != nil && (known || isFeishuError(*r.Code)):
		return *r.Code, true
	}
	return 0, false
}

func isFeishuError(code int) bool { return code == 9499 || code/1000 == 19 || penalties[code] > 0 }

func retryAfter(header http.Header) time.Duration {
	text := cmp.Or(header.Get("Retry-After"), header.Get("X-Ogw-Ratelimit-Reset")) // the second is Feishu's
	return peer.RetryAfter(text)
}
