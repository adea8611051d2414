package jobs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
)

// tidy returns the job in the form in which it is stored and compared.
func (j Job) tidy() Job {
	for _, text := range []*string{&j.Name, &j.Group, &j.Handler, &j.App, &j.Description} {
		*text = strings.TrimSpace(*text)
	}
	j.Missed, j.Overlap, j.Routing, j.Block = check.Keyword(j.Missed), check.Keyword(j.Overlap), check.Keyword(j.Routing), check.Keyword(j.Block)
	j.Triggers, j.Children = each.Map(j.Triggers, Trigger.tidy), each.Map(j.Children, strings.TrimSpace)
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
		check.Needs(j.MissedThreshold != 0 && j.Missed != SkipMissed, "missedThreshold", `missed to be "skip"`),
		check.Needs(j.Routing != "" && j.App == "", "routing", "an app"),
		check.Needs(j.Block != "" && j.App == "", "block", "an app"),
		checkChildren(j.Children),
	)
}

func checkChildren(children []string) *FieldError {
	for i, child := range children[:min(len(children), MaxChildren)] {
		if err := check.Name(check.ChildField(i), child); err != nil {
			return err
		}
		if slices.Contains(children[:i], child) {
			return check.Invalid(check.ChildField(i), "%q is listed twice", child)
		}
	}
	return nil
}
