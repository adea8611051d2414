package jobs

import "time"

// Cron returns a trigger for each match of expr, in UTC unless Trigger.In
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
