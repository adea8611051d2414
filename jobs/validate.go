package jobs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

const (
	minPeriod   = Duration(time.Millisecond)
	maxDuration = Duration(100 * 365 * 24 * time.Hour)
)

// tidy returns the job in the form in which it is stored and compared.
func (j Job) tidy() Job {
	for _, text := range []*string{&j.Name, &j.Group, &j.Handler, &j.App, &j.Description} {
		*text = strings.TrimSpace(*text)
	}
	j.Missed, j.Overlap, j.Routing, j.Block = keyword(j.Missed), keyword(j.Overlap), keyword(j.Routing), keyword(j.Block)
	j.Triggers, j.Children = mapped(j.Triggers, Trigger.tidy), mapped(j.Children, strings.TrimSpace)
	return j
}

func (t Trigger) tidy() Trigger {
	t.Cron, t.Dialect = strings.Join(strings.Fields(t.Cron), " "), keyword(t.Dialect)
	t.Zone, t.Calendar = strings.TrimSpace(t.Zone), strings.TrimSpace(t.Calendar)
	t.At, t.StartAt, t.EndAt = t.At.UTC(), t.StartAt.UTC(), t.EndAt.UTC()
	return t
}

func keyword[S ~string](word S) S {
	return S(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(word))), "_", "-"))
}

// check returns the first fault that can be told without the store.
func (j *Job) check() *FieldError {
	return cmp.Or(
		checkName("name", j.Name),
		checkOptionalName("group", j.Group),
		checkName("handler", j.Handler),
		checkOptionalName("app", j.App),
		checkText("description", j.Description, MaxDescription),
		checkText("params", j.Params, MaxParams),
		checkKeyword("missed", j.Missed, RunLatestMissed, RunAllMissed, SkipMissed),
		checkKeyword("overlap", j.Overlap, WaitOverlap, SkipOverlap, AllowOverlap, ReplaceOverlap),
		checkKeyword("routing", j.Routing, Routings()...),
		checkKeyword("block", j.Block, BlockSerial, BlockDiscard, BlockCover),
		checkDuration("missedThreshold", j.MissedThreshold),
		checkDuration("timeout", j.Timeout),
		checkDuration("backoff", j.Backoff),
		checkCount("attempts", j.Attempts, MaxAttempts),
		checkCount("triggers", len(j.Triggers), MaxTriggers),
		checkCount("children", len(j.Children), MaxChildren),
		needs(j.MissedThreshold != 0 && j.Missed != SkipMissed, "missedThreshold", `missed to be "skip"`),
		needs(j.Routing != "" && j.App == "", "routing", "an app"),
		needs(j.Block != "" && j.App == "", "block", "an app"),
		checkChildren(j.Children),
	)
}

func checkChildren(children []string) *FieldError {
	for i, child := range children[:min(len(children), MaxChildren)] {
		if err := checkName(childField(i), child); err != nil {
			return err
		}
		if slices.Contains(children[:i], child) {
			return invalid(childField(i), "%q is listed twice", child)
		}
	}
	return nil
}

func childField(i int) string { return fmt.Sprintf("children[%d]", i) }

// inTrigger makes a fault of a trigger one of its job.
func inTrigger(i int, err *FieldError) *FieldError {
	err.Field = fmt.Sprintf("triggers[%d].%s", i, err.Field)
	return err
}

// kinds lists the fields that are set, of those that say what a trigger is.
func (t *Trigger) kinds() (fields []string) {
	for i, set := range [...]bool{t.Cron != "", t.Every != 0, t.FixedDelay != 0, !t.At.IsZero()} {
		if set {
			fields = append(fields, [...]string{"cron", "every", "fixedDelay", "at"}[i])
		}
	}
	return fields
}

func (t *Trigger) check() *FieldError {
	switch kinds := t.kinds(); {
	case len(kinds) == 0:
		return invalid("cron", "a trigger needs one of cron, every, fixedDelay and at, with a value other than zero")
	case len(kinds) > 1:
		return invalid(kinds[1], "cannot go with %s: give the job a trigger for each", kinds[0])
	case !t.EndAt.IsZero() && t.EndAt.Before(t.StartAt):
		return invalid("endAt", "is before startAt")
	case t.Limit < 0:
		return invalid("limit", "is %d; it must not be negative", t.Limit)
	case t.Priority != int(int32(t.Priority)):
		return invalid("priority", "is %d; it must fit 32 bits", t.Priority)
	}
	return cmp.Or(
		checkDuration("every", t.Every),
		checkDuration("fixedDelay", t.FixedDelay),
		checkTime("at", t.At),
		checkTime("startAt", t.StartAt),
		needs(t.EndAt.Year() > 9999 || t.EndAt.Year() < 1, "endAt", "a year from 1 to 9999"),
		needs(t.Dialect != "" && t.Cron == "", "dialect", "a cron expression"),
		checkOptionalName("calendar", t.Calendar),
	)
}

func checkKeyword[S ~string](field string, word S, allowed ...S) *FieldError {
	if word == "" || slices.Contains(allowed, word) {
		return nil
	}
	return invalid(field, "is %.40q; it must be one of %q", word, allowed)
}

func checkDuration(field string, d Duration) *FieldError {
	if d == 0 || minPeriod <= d && d <= maxDuration {
		return nil
	}
	return invalid(field, "is %v; it must be from 1ms to 100 years", d)
}

func checkTime(field string, t time.Time) *FieldError {
	if t.IsZero() || t.Unix() >= 0 && t.Before(storage.MaxTime) {
		return nil
	}
	return invalid(field, "is in the year %d; it must be from 1970 to %d", t.Year(), storage.MaxTime.Year()-1)
}

func checkCount(field string, n, limit int) *FieldError {
	if 0 <= n && n <= limit {
		return nil
	}
	return invalid(field, "%d is out of range; it must be from 0 to %d", n, limit)
}

func needs(lacking bool, field, what string) *FieldError {
	if lacking {
		return invalid(field, "needs %s", what)
	}
	return nil
}
