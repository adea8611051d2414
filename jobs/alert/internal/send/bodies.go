package send

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

type object = map[string]any

// webhookBody is the first alert, with any others inside it.
func webhookBody(m Message, _ string, _ time.Time) any {
	body := struct {
		Alert
		More    []Alert `json:"more,omitempty"`
		Omitted int     `json:"omitted,omitempty"`
	}{m.Alerts[0], m.Alerts[1:], m.More}
	body.Text = escapeForSlack(oneLine(body.Text)) // chat services show this field
	if others := len(body.More) + body.Omitted; others > 0 {
		body.Text += fmt.Sprintf(" (and %d more)", others)
	}
	return body
}

func signWebhook(request *http.Request, body []byte, secret string, _ time.Time) {
	request.Header.Set("X-Punctual-Signature", "sha256="+hex.EncodeToString(hmacSHA256(secret, body)))
}

func slackBody(m Message, _ string, _ time.Time) any {
	// Without mrkdwn, the stars of a cron expression stay stars.
	return object{"text": m.plainText(escapeForSlack), "mrkdwn": false, "unfurl_links": false}
}

// textBody is for DingTalk and WeCom, which agree on it.
func textBody(m Message, _ string, _ time.Time) any {
	return object{"msgtype": "text", "text": object{"content": m.plainText(escapeForChat)}}
}

func signDingTalk(request *http.Request, _ []byte, secret string, now time.Time) {
	timestamp := strconv.FormatInt(now.UnixMilli(), 10)
	query := request.URL.Query()
	query.Set("timestamp", timestamp)
	query.Set("sign", base64.StdEncoding.EncodeToString(hmacSHA256(secret, []byte(timestamp+"\n"+secret))))
	request.URL.RawQuery = query.Encode()
}

func feishuBody(m Message, secret string, now time.Time) any {
	body := object{"msg_type": "text", "content": object{"text": m.plainText(escapeForChat)}}
	if secret != "" {
		// Unlike DingTalk, Feishu counts seconds, and uses this text as the key to sign nothing.
		timestamp := strconv.FormatInt(now.Unix(), 10)
		body["timestamp"] = timestamp
		body["sign"] = base64.StdEncoding.EncodeToString(hmacSHA256(timestamp+"\n"+secret, nil))
	}
	return body
}

// teamsBody is an Adaptive Card, which workflows and the older connectors both take.
func teamsBody(m Message, _ string, _ time.Time) any {
	blocks := []object{{"type": "TextBlock", "text": m.title(), "weight": "Bolder"}}
	for _, p := range m.paragraphs(escapeForTeams) {
		// A TextRun would need no escaping, but connectors are reported to refuse it.
		blocks = append(blocks, object{"type": "TextBlock", "text": p.text, "wrap": true})
		if p.link != "" {
			blocks = append(blocks, object{"type": "TextBlock", "text": "[Open](" + p.link + ")", "spacing": "None"})
		}
	}
	card := object{"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2", "body": blocks}
	return object{"type": "message", "attachments": []object{{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}}}
}
