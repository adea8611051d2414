package pages

import (
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

// view is the dot of every template: a page's own data, and what all pages share.
type view struct {
	*frame
	Data any
}

type frame struct {
	q      *request
	User   account.User
	Now    time.Time
	Zone   *time.Location
	Notice string
}

func (q *request) frame() *frame {
	return &frame{q: q, User: q.User, Now: q.Now(), Zone: q.zone()}
}

// With returns the dot for a shared template that needs the frame and its own data.
func (f *frame) With(data any) view { return view{f, data} }

func (f *frame) SignedIn() bool  { return f.User.Is(account.Viewer) }
func (f *frame) CanChange() bool { return f.User.Is(account.Operator) }

// CanChangeShared reports whether the user may change groups and calendars, which span apps.
func (f *frame) CanChangeShared() bool { return f.CanChange() && f.User.SeesAll() }

func (f *frame) IsAdmin() bool   { return f.User.Is(account.Admin) }
func (f *frame) HasCenter() bool { return f.q.HasCenter() }
func (f *frame) OwnsLogin() bool { return f.q.OwnsLogin() }
func (f *frame) Prefix() string  { return f.q.Prefix }

func (f *frame) ZoneName() string { return f.Now.In(f.Zone).Format("MST") }

// OtherZone names the zone that times can be switched to, if there is one.
func (f *frame) OtherZone() string {
	if f.Zone.String() != "UTC" {
		return "UTC"
	}
	if browser := f.q.browserZone().String(); browser != "UTC" {
		return browser
	}
	return ""
}

func (f *frame) URL(segments ...string) string { return f.q.url(segments...) }

func (f *frame) RunURL(id int64) string { return fmt.Sprintf("%s/runs/%d", f.q.Prefix, id) }

func (f *frame) Static(name string) string {
	return f.q.Prefix + "/static/" + name + "?v=" + staticVersion()
}

// Here is the address of this page.
func (f *frame) Here() string { return f.q.R.URL.RequestURI() }

// WithQuery is the address of another page, with this one's filters.
func (f *frame) WithQuery(segments ...string) string {
	return f.URL(segments...) + "?" + f.q.R.URL.RawQuery
}

// HereWith is Here with one parameter set or, if value is empty, removed.
func (f *frame) HereWith(name, value string) string {
	query := f.q.R.URL.Query()
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return (&url.URL{Path: f.q.R.URL.Path, RawPath: f.q.R.URL.RawPath, RawQuery: query.Encode()}).RequestURI()
}

// IsAt reports whether loading the browser's address would show this page again.
// It would not after a form was sent without scripts, as the address is then the form's.
func (f *frame) IsAt() bool { return f.q.R.Method == http.MethodGet || f.q.byScript() }

func (f *frame) IsLaterPage() bool { return f.q.R.Form.Get("after") != "" }

type link struct {
	Text, URL string
	Current   bool
}

func (f *frame) Menu() (menu []link) {
	first, _, _ := strings.Cut(strings.TrimPrefix(f.q.R.URL.Path, f.URL()), "/")
	add := func(text string, paths ...string) {
		menu = append(menu, link{text, f.URL(paths[0]), slices.Contains(paths, first)})
	}
	add("Overview", "")
	add("Jobs", "jobs", "new-job")
	add("Runs", "runs")
	add("Calendars", "calendars", "new-calendar")
	add("Workers", "workers", "apps", "new-app")
	if f.IsAdmin() && f.HasCenter() {
		add("Alerts", "channels", "new-channel")
	}
	if f.IsAdmin() && f.OwnsLogin() {
		add("Users", "users", "new-user")
	}
	if f.IsAdmin() {
		add("Audit", "audit")
	}
	return menu
}

// Time writes a time with its zone, and how far off it is as a tooltip.
func (f *frame) Time(t time.Time) template.HTML {
	return timeElement(t, f.Clock(t), relative(t, f.Now))
}

// Relative is Time with text and tooltip changed over.
func (f *frame) Relative(t time.Time) template.HTML {
	return timeElement(t, relative(t, f.Now), f.Clock(t))
}

// Clock is the text of Time. It has the year only if that is not this one.
func (f *frame) Clock(t time.Time) string {
	if t = t.In(f.Zone); t.Year() != f.Now.In(f.Zone).Year() {
		return t.Format("Jan 2 2006, 15:04:05 MST")
	}
	return t.Format("Jan 2, 15:04:05 MST")
}

func timeElement(t time.Time, text, tooltip string) template.HTML {
	if t.IsZero() {
		return ""
	}
	escape := template.HTMLEscapeString
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s">%s</time>`, t.UTC().Format(time.RFC3339), escape(tooltip), escape(text)))
}

// Strip draws a job's latest runs as bars, the oldest first. A list of jobs has
// hundreds of bars, for which a template would be too slow.
func (f *frame) Strip(runs []jobs.Run) template.HTML {
	var html strings.Builder
	escape := template.HTMLEscapeString
	for _, run := range slices.Backward(runs) {
		fmt.Fprintf(&html, `<a class="%s" href="%s" title="%[1]s: %[3]s" tabindex="-1"></a>`,
			escape(string(run.State)), escape(f.RunURL(run.ID)), escape(f.Clock(run.Planned)))
	}
	return template.HTML(html.String())
}

// Message is a run's message. If the scheduler wrote it, its times are put in the page's zone.
func (f *frame) Message(run jobs.Run) string {
	if run.State != jobs.Missed && run.State != jobs.Skipped {
		return run.Message
	}
	return rewriteTimes(run.Message, f.Clock)
}

// Between words a stretch of time whose end is left out. Either time may be zero, for no bound.
func (f *frame) Between(start, end time.Time) string {
	var parts []string
	if !start.IsZero() {
		parts = append(parts, "from "+f.Clock(start))
	}
	if !end.IsZero() {
		parts = append(parts, "before "+f.Clock(end))
	}
	return capital(strings.Join(parts, ", "))
}

// Took is how long something lasted, or has so far.
func (f *frame) Took(started, ended time.Time) string {
	if started.IsZero() {
		return ""
	}
	if ended.IsZero() {
		ended = f.Now
	}
	return span(ended.Sub(started))
}

// Describe puts a trigger in plain English.
func (f *frame) Describe(trigger jobs.Trigger) string {
	// Bounds and calendars are shown apart.
	bare := jobs.Trigger{Cron: trigger.Cron, Dialect: trigger.Dialect, Zone: trigger.Zone, Every: trigger.Every, FixedDelay: trigger.FixedDelay}
	if !trigger.At.IsZero() {
		return "Once, on " + f.Clock(trigger.At)
	}
	description, err := bare.Describe()
	if err != nil {
		return trigger.Cron
	}
	return capital(description)
}

// Bounds goes on from Describe with what limits a trigger, if anything does.
func (f *frame) Bounds(t jobs.Trigger) (text string) {
	if !t.StartAt.IsZero() {
		text += ", from " + f.Clock(t.StartAt)
	}
	if !t.EndAt.IsZero() {
		text += ", until " + f.Clock(t.EndAt)
	}
	if t.Limit != 0 {
		text += ", for at most " + plural(t.Limit, "run")
	}
	if t.Calendar != "" {
		text += ", except on the calendar " + t.Calendar
	}
	if t.Priority != 0 {
		text += fmt.Sprint(", with priority ", t.Priority)
	}
	return text
}

// Chosen is how the job form words a choice.
func (f *frame) Chosen(input, value string) string {
	for _, o := range fixedChoices[input] {
		if o.Value == value {
			return o.Text
		}
	}
	return fixedChoices[input][0].Text // the default, spelled out
}
