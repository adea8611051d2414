package model

import (
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
)

// Trigger gives a job planned times. Exactly one of Cron, Every, FixedDelay and
// At is set. Times that two triggers of a job share get one run.
type Trigger struct {
	Cron       string    `json:"cron,omitempty"` // "-" switches the trigger off
	Every      Duration  `json:"every,omitempty"`
	FixedDelay Duration  `json:"fixedDelay,omitempty"`
	At         time.Time `json:"at,omitzero"`

	Dialect  string    `json:"dialect,omitempty"`  // of Cron: "unix", "spring", "quartz" or "robfig"; empty lets cron.Parse tell
	Zone     string    `json:"zone,omitempty"`     // an IANA name or an offset such as GMT+8, for Cron and Calendar; empty means UTC
	StartAt  time.Time `json:"startAt,omitzero"`   // no time before it; Every counts from it
	EndAt    time.Time `json:"endAt,omitzero"`     // no time after it
	Limit    int       `json:"limit,omitempty"`    // how many runs it starts; zero means no limit
	Priority int       `json:"priority,omitempty"` // of runs due at the same time, the highest starts first
	Calendar string    `json:"calendar,omitempty"` // a stored [Calendar], whose times are left out

	// Ended is for a copy of a job that has run elsewhere. If the store does not have
	// the trigger yet, its At does not run and its Limit counts as used up. It is not stored.
	Ended bool `json:"ended,omitempty"`
}

// In returns the trigger in the zone with the given IANA name or offset.
func (t Trigger) In(zone string) Trigger {
	t.Zone = zone
	return t
}

// Tidy returns the trigger in the form in which it is stored: with no stray
// blanks, its dialect in lower case and its times in UTC.
func (t Trigger) Tidy() Trigger {
	t.Cron = strings.Join(strings.Fields(t.Cron), " ")
	t.Dialect = check.Keyword(t.Dialect)
	t.Zone = strings.TrimSpace(t.Zone)
	t.Calendar = strings.TrimSpace(t.Calendar)
	t.At, t.StartAt, t.EndAt = t.At.UTC(), t.StartAt.UTC(), t.EndAt.UTC()
	return t
}
