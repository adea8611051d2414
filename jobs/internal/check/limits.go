package check

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/jobs/internal/when"
)

// Limits that package jobs exports and explains.
const (
	MaxName       = 200
	MaxMessage    = 16 << 10
	MaxTriggers   = 1000
	MaxExclusions = 10_000
	MaxQueued     = 10_000
	MaxKey        = 500
	MaxEnqueue    = 100_000
	MaxRequests   = 50_000_000
	MaxPage       = 1000
	DefaultPage   = 50
	MaxParams     = 64 << 10

	MaxDescription = 2000
	MaxChildren    = 1000
	MaxAttempts    = 1000
	MaxChannels    = 20
	MaxConcurrency = 1_000_000
	MaxRateStarts  = 1_000_000
	MaxShards      = 1000
	MaxTenant      = 200
)

// What a zero Job.MissedThreshold, Job.Backoff and Job.Concurrency mean.
const (
	DefaultMissedThreshold = 5 * time.Second
	DefaultBackoff         = time.Second
	DefaultConcurrency     = 100
)

// The range of every period, timeout and wait.
const (
	MinPeriod   = time.Millisecond
	MaxDuration = 100 * 365 * 24 * time.Hour
)

// PageSize turns the limit of a query into the size of its page.
func PageSize(limit int) int { return min(cmp.Or(max(limit, 0), DefaultPage), MaxPage) }

// Duration allows zero, and MinPeriod to MaxDuration.
func Duration(field string, d time.Duration) *FieldError {
	if d == 0 || MinPeriod <= d && d <= MaxDuration {
		return nil
	}
	return Invalid(field, "is %v; it must be from 1ms to 100 years", when.Format(d))
}

// Time allows the zero time, and any that can be stored.
func Time(field string, t time.Time) *FieldError {
	if t.IsZero() || t.Unix() >= 0 && t.Before(when.Max) {
		return nil
	}
	return Invalid(field, "is in the year %d; it must be from 1970 to %d", t.Year(), when.Max.Year()-1)
}

// Count allows 0 to limit.
func Count(field string, n, limit int) *FieldError {
	if 0 <= n && n <= limit {
		return nil
	}
	return Invalid(field, "%d is out of range; it must be from 0 to %d", n, limit)
}
