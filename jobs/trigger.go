package jobs

import "time"

// Trigger gives a job planned times. Exactly one of Cron, Every, FixedDelay and
// At is set. Times that two triggers of a job share get one run.
type Trigger struct {
	Cron       string    `json:"cron,omitempty"`
	Every      Duration  `json:"every,omitempty"`
	FixedDelay Duration  `json:"fixedDelay,omitempty"`
	At         time.Time `json:"at,omitzero"`

	Dialect  string    `json:"dialect,omitempty"`  // of Cron: "unix", "spring" or "quartz"; empty lets cron.Parse tell
	Zone     string    `json:"zone,omitempty"`     // an IANA name, for Cron and Calendar; empty means UTC
	StartAt  time.Time `json:"startAt,omitzero"`   // no time before it; Every counts from it
	EndAt    time.Time `json:"endAt,omitzero"`     // no time after it
	Limit    int       `json:"limit,omitempty"`    // how many runs it starts; zero means no limit
	Priority int       `json:"priority,omitempty"` // of runs due at the same time, the highest starts first
	Calendar string    `json:"calendar,omitempty"` // a stored [Calendar], whose times are left out
}

// Cron returns a trigger for each match of expr, in UTC unless [Trigger.In]
// or the expression names a zone.
func Cron(expr string) Trigger { return Trigger{Cron: expr} }

// Every returns a trigger for d after the job is put, and every d from then on.
func Every(d time.Duration) Trigger { return Trigger{Every: Duration(d)} }

// FixedDelay returns a trigger for d after the job is put, and then for d after
// each of its runs has ended.
func FixedDelay(d time.Duration) Trigger { return Trigger{FixedDelay: Duration(d)} }

// At returns a trigger for one time. If that has passed, it counts as missed,
// and so by default runs at once.
func At(t time.Time) Trigger { return Trigger{At: t} }

// In returns the trigger in the zone with the given IANA name.
func (t Trigger) In(zone string) Trigger {
	t.Zone = zone
	return t
}

// Calendar names times at which triggers do not fire. Each trigger reads it in
// its own zone. An excluded time is left out, not moved, and gets no record.
type Calendar struct {
	Name      string   `json:"name,omitempty"`
	Dates     []string `json:"dates,omitempty"`     // "2027-03-26", or "12-25" for every year
	Weekdays  []string `json:"weekdays,omitempty"`  // "saturday" or "sat"
	MonthDays []int    `json:"monthDays,omitempty"` // 1 to 31
	Hours     []string `json:"hours,omitempty"`     // "22:00-06:00": every day, from the first time until before the second
}

// Preview is what a trigger would do if it were put now.
type Preview struct {
	Description string      `json:"description"` // in plain English
	Times       []time.Time `json:"times"`       // in the trigger's zone; for a fixed delay, as if runs took no time
}
