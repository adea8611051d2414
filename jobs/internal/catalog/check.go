package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// tidy returns the job in the form in which it is stored and compared.
func tidy(j model.Job) model.Job {
	for _, text := range []*string{&j.Name, &j.Group, &j.Handler, &j.App, &j.Description, &j.Owner} {
		*text = strings.TrimSpace(*text)
	}
	j.Missed = check.Keyword(j.Missed)
	j.Overlap = check.Keyword(j.Overlap)
	j.Routing = check.Keyword(j.Routing)
	j.Block = check.Keyword(j.Block)
	j.Triggers = each.Map(j.Triggers, model.Trigger.Tidy)
	j.Children = each.Map(j.Children, strings.TrimSpace)
	j.Channels = each.Map(j.Channels, strings.TrimSpace)
	return j
}

// checkJob returns the first fault that can be told without the store.
func checkJob(j *model.Job) *check.FieldError {
	return cmp.Or(
		check.Name("name", j.Name),
		check.OptionalName("group", j.Group),
		check.Name("handler", j.Handler),
		check.OptionalName("app", j.App),
		check.Text("description", j.Description, check.MaxDescription),
		check.Text("params", j.Params, check.MaxParams),
		check.OneOf("missed", j.Missed, model.RunLatestMissed, model.RunAllMissed, model.SkipMissed),
		check.OneOf("overlap", j.Overlap, model.WaitOverlap, model.SkipOverlap, model.AllowOverlap, model.ReplaceOverlap),
		check.OneOf("routing", j.Routing, model.Routings()...),
		check.OneOf("block", j.Block, model.BlockSerial, model.BlockDiscard, model.BlockCover, model.BlockParallel),
		check.Duration("missedThreshold", time.Duration(j.MissedThreshold)),
		check.Duration("timeout", time.Duration(j.Timeout)),
		check.Duration("backoff", time.Duration(j.Backoff)),
		check.Duration("maxBackoff", time.Duration(j.MaxBackoff)),
		check.Needs(j.MaxBackoff != 0 && j.MaxBackoff < j.Backoff, "maxBackoff", "to be at least as long as backoff"),
		check.Count("attempts", j.Attempts, check.MaxAttempts),
		check.Count("triggers", len(j.Triggers), check.MaxTriggers),
		check.Count("children", len(j.Children), check.MaxChildren),
		check.Needs(j.MissedThreshold != 0 && j.Missed != model.SkipMissed && j.Missed != model.RunAllMissed, "missedThreshold", `missed to be "skip" or "all"`),
		check.Needs(j.Routing != "" && j.App == "", "routing", "an app"),
		check.Needs(j.Block != "" && j.App == "", "block", "an app"),
		check.Count("concurrency", j.Concurrency, check.MaxConcurrency),
		check.Count("tenantConcurrency", j.TenantConcurrency, check.MaxConcurrency),
		checkRate("rate", j.Rate),
		checkRate("tenantRate", j.TenantRate),
		check.Text("owner", j.Owner, check.MaxName),
		check.Needs(strings.ContainsFunc(j.Owner, unicode.IsControl), "owner", "to be one line of text"),
		check.Duration("expectedDuration", time.Duration(j.ExpectedDuration)),
		check.Count("channels", len(j.Channels), check.MaxChannels),
		checkNames("channels", j.Channels[:min(len(j.Channels), check.MaxChannels)]),
		checkNames("children", j.Children[:min(len(j.Children), check.MaxChildren)]),
		checkTriggers(j.Triggers[:min(len(j.Triggers), check.MaxTriggers)]),
	)
}

func checkRate(field string, r model.Rate) *check.FieldError {
	switch {
	case r == model.Rate{}:
		return nil
	case r.Starts < 1 || r.Starts > check.MaxRateStarts:
		return check.Invalid(field, "allows %d starts; it must allow from 1 to %d. To stop all starts, pause the job", r.Starts, check.MaxRateStarts)
	case r.Per < check.MinPeriod || r.Per > check.MaxDuration:
		return check.Invalid(field, "is per %s; that time must be from 1ms to 100 years", when.Format(r.Per))
	}
	return nil
}

func checkTriggers(triggers []model.Trigger) *check.FieldError {
	for i, t := range triggers {
		if fault := trigger.Check(t); fault != nil {
			return check.InTrigger(i, fault)
		}
	}
	return nil
}

func checkNames(list string, names []string) *check.FieldError {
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
