package jobs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
)

// tidy returns the job in the form in which it is stored and compared.
func (j Job) tidy() Job {
	for _, text := range []*string{&j.Name, &j.Group, &j.Handler, &j.App, &j.Description, &j.Owner} {
		*text = strings.TrimSpace(*text)
	}
	j.Missed, j.Overlap, j.Routing, j.Block = check.Keyword(j.Missed), check.Keyword(j.Overlap), check.Keyword(j.Routing), check.Keyword(j.Block)
	j.Triggers, j.Children = each.Map(j.Triggers, Trigger.tidy), each.Map(j.Children, strings.TrimSpace)
	j.Channels = each.Map(j.Channels, strings.TrimSpace)
	return j
}

func (t Trigger) tidy() Trigger {
	t.Cron, t.Dialect = strings.Join(strings.Fields(t.Cron), " "), check.Keyword(t.Dialect)
	t.Zone, t.Calendar = strings.TrimSpace(t.Zone), strings.TrimSpace(t.Calendar)
	t.At, t.StartAt, t.EndAt = t.At.UTC(), t.StartAt.UTC(), t.EndAt.UTC()
	return t
}

// check returns the first fault that can be told without the store.
func (j *Job) check() *FieldError {
	return cmp.Or(
		check.Name("name", j.Name),
		check.OptionalName("group", j.Group),
		check.Name("handler", j.Handler),
		check.OptionalName("app", j.App),
		check.Text("description", j.Description, MaxDescription),
		check.Text("params", j.Params, MaxParams),
		check.OneOf("missed", j.Missed, RunLatestMissed, RunAllMissed, SkipMissed),
		check.OneOf("overlap", j.Overlap, WaitOverlap, SkipOverlap, AllowOverlap, ReplaceOverlap),
		check.OneOf("routing", j.Routing, Routings()...),
		check.OneOf("block", j.Block, BlockSerial, BlockDiscard, BlockCover),
		check.Duration("missedThreshold", time.Duration(j.MissedThreshold)),
		check.Duration("timeout", time.Duration(j.Timeout)),
		check.Duration("backoff", time.Duration(j.Backoff)),
		check.Count("attempts", j.Attempts, MaxAttempts),
		check.Count("triggers", len(j.Triggers), MaxTriggers),
		check.Count("children", len(j.Children), MaxChildren),
		check.Needs(j.MissedThreshold != 0 && j.Missed != SkipMissed && j.Missed != RunAllMissed, "missedThreshold", `missed to be "skip" or "all"`),
		check.Needs(j.Routing != "" && j.App == "", "routing", "an app"),
		check.Needs(j.Block != "" && j.App == "", "block", "an app"),
		check.Count("concurrency", j.Concurrency, MaxConcurrency),
		check.Text("owner", j.Owner, MaxName),
		check.Needs(strings.ContainsFunc(j.Owner, unicode.IsControl), "owner", "to be one line of text"),
		check.Duration("expectedDuration", time.Duration(j.ExpectedDuration)),
		check.Count("channels", len(j.Channels), MaxChannels),
		checkNames("channels", j.Channels[:min(len(j.Channels), MaxChannels)]),
		checkNames("children", j.Children[:min(len(j.Children), MaxChildren)]),
	)
}

func checkNames(list string, names []string) *FieldError {
	for i, name := range names {
		field := fmt.Sprintf("%s[%d]", list, i)
		if fault := check.Name(field, name); fault != nil {
			return fault
		}
		if slices.Contains(names[:i], name) {
			return check.Invalid(field, "%q is listed twice", name)
		}
	}
	return nil
}
