package send

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/check"
)

// Message is one or more alerts.
type Message struct {
	Alerts   []Alert
	More     int    // how many further alerts it stands for
	MoreLink string // where those can be seen
}

// Alert is one thing that happened. As JSON, it is the body of a webhook.
type Alert struct {
	Event string    `json:"event"`
	Text  string    `json:"text"` // as a job or a worker wrote it, so not to be trusted
	Run   *jobs.Run `json:"run,omitempty"`
	Job   string    `json:"job,omitempty"`
	App   string    `json:"app,omitempty"`
	Owner string    `json:"owner,omitempty"`
	Count int       `json:"count"` // how many like it there were since the last message
	Link  string    `json:"url,omitempty"`
}

// first keeps n of the alerts, and counts the others.
func (m Message) first(n int) Message {
	if n < len(m.Alerts) {
		m.Alerts, m.More = m.Alerts[:n], m.More+len(m.Alerts)-n
	}
	return m
}

// title always has the word Punctual, so that can be a bot's required keyword.
func (m Message) title() string {
	if total := len(m.Alerts) + m.More; total > 1 {
		return fmt.Sprintf("Punctual: %d alerts", total)
	}
	return "Punctual"
}

// A paragraph is what a reader sees of one alert.
type paragraph struct{ text, link string }

// paragraphs passes all that a job could have written through escape.
func (m Message) paragraphs(escape func(string) string) (all []paragraph) {
	const longest = 1400 // so that one alert, with its link, fits the smallest limit
	for _, alert := range m.Alerts {
		text := alert.Text
		if alert.Count > 1 {
			text += fmt.Sprintf(" [%d times]", alert.Count)
		}
		if alert.Owner != "" {
			text += " [owner: " + alert.Owner + "]"
		}
		all = append(all, paragraph{check.Clip(escape(oneLine(text)), longest), alert.Link})
	}
	if m.More > 0 {
		all = append(all, paragraph{fmt.Sprintf("And %d more.", m.More), m.MoreLink})
	}
	return all
}

func (m Message) plainText(escape func(string) string) string {
	parts := []string{m.title()}
	for _, p := range m.paragraphs(escape) {
		parts = append(parts, strings.TrimSpace(p.text+"\n"+p.link))
	}
	return strings.Join(parts, "\n\n")
}

// oneLine keeps text from posing as a header, or as a further alert.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

var (
	everyone    = regexp.MustCompile(`(?i)@(_?all|everyone|here|channel|所有人)`)
	slackMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// The other services have no escapes, so their markup gives way to look-alikes.
	otherMarkup = strings.NewReplacer("<", "‹", ">", "›", "](", "] (")
	// Teams reads a TextBlock as Markdown, and its apps disagree on backslash escapes.
	// A zero-width space breaks up the pairs that mean something there.
	teamsMarkup = strings.NewReplacer("*", "∗", "`", "ˋ", `\`, "\\\u200b", "~~", "~\u200b~", "{{", "{\u200b{")
	// Underscores make italics only at the edge of a word, so daily_report stays as it is.
	edgeUnderscores = regexp.MustCompile(`\b_+|_+\b`)
)

// withoutMentions puts a zero-width space into the words that page a whole group.
func withoutMentions(text string) string { return everyone.ReplaceAllString(text, "@\u200b$1") }

func escapeForSlack(text string) string { return slackMarkup.Replace(withoutMentions(text)) }
func escapeForChat(text string) string  { return otherMarkup.Replace(withoutMentions(text)) }

func escapeForTeams(text string) string {
	widen := func(underscores string) string { return strings.Repeat("＿", len(underscores)) }
	return edgeUnderscores.ReplaceAllStringFunc(teamsMarkup.Replace(escapeForChat(text)), widen)
}
