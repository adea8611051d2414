package pages

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/dates"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

// The inputs of the job form are named as the job's fields are in JSON. A
// trigger has kind and when in place of cron, every, fixedDelay and at.

var (
	requiredInputs = []string{"name", "handler"}
	foldedInputs   = []string{"startAt", "endAt", "limit", "priority", "calendar"} // of a trigger
	triggerInputs  = append([]string{"kind", "when", "zone", "dialect"}, foldedInputs...)
)

func triggerPrefix(i int) string { return fmt.Sprintf("triggers[%d].", i) }

func formOf(job jobs.Job) *form {
	f := newForm(url.Values{})
	for name, value := range map[string]string{
		"name": job.Name, "group": job.Group, "description": job.Description,
		"app": job.App, "handler": job.Handler, "params": job.Params,
		"missed": string(job.Missed), "missedThreshold": unlessZero(job.MissedThreshold), "overlap": string(job.Overlap),
		"timeout": unlessZero(job.Timeout), "attempts": unlessZero(job.Attempts), "backoff": unlessZero(job.Backoff),
		"atMostOnce": unlessZero(job.AtMostOnce), "children": strings.Join(job.Children, "\n"),
		"routing": string(job.Routing), "block": string(job.Block),
		"maxBackoff": unlessZero(job.MaxBackoff), "rate": unlessZero(job.Rate),
		"tenantRate": unlessZero(job.TenantRate), "tenantConcurrency": unlessZero(job.TenantConcurrency),
		"concurrency": unlessZero(job.Concurrency), "join": unlessZero(job.Join),
		"paused": unlessZero(job.Paused),
		"owner":  job.Owner, "channels": strings.Join(job.Channels, ", "), "expectedDuration": unlessZero(job.ExpectedDuration),
	} {
		f.Set(name, value)
	}
	for _, trigger := range job.Triggers {
		f.addTrigger(trigger)
	}
	return f
}

func unlessZero[T comparable](value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprint(value)
}

func (f *form) triggerCount() (n int) {
	for f.Has(triggerPrefix(n) + "kind") {
		n++
	}
	return n
}

func (f *form) addTrigger(t jobs.Trigger) {
	zone, _ := human.Zone(t.Zone)
	kind, when := "cron", t.Cron
	switch {
	case t.Every != 0:
		kind, when = "every", t.Every.String()
	case t.FixedDelay != 0:
		kind, when = "fixedDelay", t.FixedDelay.String()
	case !t.At.IsZero():
		kind, when = "at", wallTime(t.At, zone)
	}
	prefix := triggerPrefix(f.triggerCount())
	for name, value := range map[string]string{
		"kind": kind, "when": when, "zone": t.Zone, "dialect": t.Dialect,
		"startAt": wallTime(t.StartAt, zone), "endAt": wallTime(t.EndAt, zone),
		"limit": unlessZero(t.Limit), "priority": unlessZero(t.Priority), "calendar": t.Calendar,
	} {
		f.Set(prefix+name, value)
	}
}

// wallTime writes t for a date field: to the second, as the clocks of zone show it. In the
// hour that those clocks show twice, it adds the offset where the text would read back wrong.
func wallTime(t time.Time, zone *time.Location) string {
	if t.IsZero() {
		return ""
	}
	t = t.Truncate(time.Second).In(cmp.Or(zone, time.UTC))
	text := strings.TrimSuffix(t.Format(time.DateTime), ":00")
	if back, err := dates.Read(text, t); err != nil || !back.Start.Equal(t) {
		return t.Format(time.RFC3339)
	}
	return text
}

func (f *form) removeTrigger(index string) {
	i, err := strconv.Atoi(index)
	last := f.triggerCount() - 1
	if err != nil || i < 0 || i > last {
		return
	}
	for _, name := range triggerInputs {
		for j := i; j < last; j++ {
			f.Set(triggerPrefix(j)+name, f.Get(triggerPrefix(j+1)+name))
		}
		f.Del(triggerPrefix(last) + name)
	}
}

// jobIn reads the job in a form. stored is the job that the form edits, or zero for a new one.
func (q *request) jobIn(f *form, stored jobs.Job) jobs.Job {
	job := jobs.Job{
		Name: f.Text("name"), Group: f.Text("group"), Description: f.areaOr("description", stored.Description),
		App: f.Text("app"), Handler: f.Text("handler"), Params: f.areaOr("params", stored.Params),
		Missed: jobs.MissedPolicy(f.Text("missed")), Overlap: jobs.OverlapPolicy(f.Text("overlap")),
		Timeout: web.Scalar[jobs.Duration](f.Form, "timeout"), Attempts: web.Scalar[int](f.Form, "attempts"), Backoff: web.Scalar[jobs.Duration](f.Form, "backoff"),
		AtMostOnce: web.Scalar[bool](f.Form, "atMostOnce"), Children: f.lines("children"),
		MaxBackoff: web.Scalar[jobs.Duration](f.Form, "maxBackoff"), Rate: web.Scalar[jobs.Rate](f.Form, "rate"),
		TenantRate: web.Scalar[jobs.Rate](f.Form, "tenantRate"), TenantConcurrency: web.Scalar[int](f.Form, "tenantConcurrency"),
		Concurrency: web.Scalar[int](f.Form, "concurrency"), Join: web.Scalar[bool](f.Form, "join"),
		Owner: f.Text("owner"), Channels: q.channelsIn(f), ExpectedDuration: web.Scalar[jobs.Duration](f.Form, "expectedDuration"),
		Paused: stored.Version == 0 && web.Scalar[bool](f.Form, "paused"), Version: stored.Version,
	}
	for _, required := range requiredInputs {
		if f.Text(required) == "" {
			f.Refuse(required, "this is required")
		}
	}
	// The page hides these inputs where they do not apply.
	if job.Missed == jobs.SkipMissed || job.Missed == jobs.RunAllMissed {
		job.MissedThreshold = web.Scalar[jobs.Duration](f.Form, "missedThreshold")
	}
	if job.App != "" {
		job.Routing, job.Block = jobs.Routing(f.Text("routing")), jobs.Block(f.Text("block"))
	}
	for i := range f.triggerCount() {
		job.Triggers = append(job.Triggers, q.triggerIn(f, triggerPrefix(i), stored))
	}
	return job
}

// triggerIn reads the trigger whose inputs have the prefix. Its dates are in its own zone.
func (q *request) triggerIn(f *form, prefix string, stored jobs.Job) jobs.Trigger {
	t := jobs.Trigger{
		Zone: f.Text(prefix + "zone"), Calendar: f.Text(prefix + "calendar"),
		Limit: web.Scalar[int](f.Form, prefix+"limit"), Priority: web.Scalar[int](f.Form, prefix+"priority"),
	}
	today := q.Now().In(f.zone(prefix + "zone"))
	start, end := f.TypedRange(today)(prefix+"startAt", prefix+"endAt")
	t.StartAt = exactTime(start, stored)
	if !end.IsZero() {
		t.EndAt = exactTime(end.Add(-time.Second), stored) // EndAt is the last time that may fire
	}

	when := prefix + "when"
	if f.Text(when) == "" {
		f.Refuse(when, "say when, or remove this trigger")
	}
	switch f.Get(prefix + "kind") {
	case "every":
		t.Every = web.Scalar[jobs.Duration](f.Form, when)
	case "fixedDelay":
		t.FixedDelay = web.Scalar[jobs.Duration](f.Form, when)
	case "at":
		t.At = exactTime(f.Span(when, today).Start, stored)
	default:
		t.Cron, t.Dialect = f.Text(when), f.Text(prefix+"dialect")
	}
	return t
}

// exactTime returns the stored time that the form showed as this one, if there is one. The form
// leaves out fractions of a second, and losing them would change a trigger that nobody touched.
func exactTime(shown time.Time, stored jobs.Job) time.Time {
	for _, t := range stored.Triggers {
		for _, exact := range []time.Time{t.At, t.StartAt, t.EndAt} {
			if exact.Truncate(time.Second).Equal(shown) {
				return exact
			}
		}
	}
	return shown
}
