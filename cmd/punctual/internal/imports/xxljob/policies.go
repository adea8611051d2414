package xxljob

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs"
)

// retryScan is how often xxl-job looks for failed runs to retry.
const retryScan = 10 * time.Second

var (
	misfires = map[string]jobs.MissedPolicy{"DO_NOTHING": jobs.SkipMissed, "FIRE_ONCE_NOW": jobs.RunLatestMissed}
	blocks   = map[string]jobs.Block{"SERIAL_EXECUTION": jobs.BlockSerial, "DISCARD_LATER": jobs.BlockDiscard, "COVER_EARLY": jobs.BlockCover}
)

func (s *source) convertPolicies() {
	if len(s.job.Triggers) > 0 {
		s.job.Missed = choose(s, "misfire_strategy", misfires, "DO_NOTHING")
	}
	// xxl-job sends every run, and leaves overlap to the executor that gets it.
	s.job.Overlap = jobs.AllowOverlap
	s.job.Block = choose(s, "executor_block_strategy", blocks, "SERIAL_EXECUTION")
	s.job.Timeout = jobs.Duration(time.Duration(max(s.number("executor_timeout"), 0)) * time.Second)
	s.convertRouting()
	s.convertRetries()
}

// choose returns the meaning of a column's value. Like xxl-job, it takes an empty or
// unknown value for the fallback.
func choose[T any](s *source, column string, meanings map[string]T, fallback string) T {
	value := cmp.Or(s.text(column), fallback)
	if _, known := meanings[value]; !known {
		s.note("its %s, %.40q, is unknown, and is taken as %s", column, value, fallback)
		value = fallback
	}
	return meanings[value]
}

func (s *source) convertRouting() {
	strategy := s.text("executor_route_strategy")
	s.job.Routing = jobs.Routing(strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(strategy, "SHARDING_")), "_", "-"))
	switch {
	case !slices.Contains(jobs.Routings(), s.job.Routing):
		s.note("its route strategy, %.40q, is unknown, and is taken as FIRST", strategy)
		s.job.Routing = jobs.RouteFirst
	case s.job.Routing == jobs.RouteConsistentHash:
		s.note("it gets a new ID, so consistent hashing may choose another executor than before")
	case s.job.Routing == jobs.RouteBroadcast && len(s.children) > 0:
		s.note("its children start once, when every shard has succeeded, and no longer once for each shard")
	}
}

func (s *source) convertRetries() {
	retries := s.number("executor_fail_retry_count")
	if retries <= 0 {
		s.job.AtMostOnce = true // with no retries, xxl-job never starts a lost run again
		return
	}
	s.job.Attempts = int(min(retries+1, jobs.MaxAttempts))
	s.job.Backoff = jobs.Duration(retryScan)
	if retries >= jobs.MaxAttempts {
		s.note("its %d retries are cut to the limit of %d attempts", retries, jobs.MaxAttempts)
	}
	if s.job.Block != jobs.BlockSerial {
		s.note("a run that is discarded or covered is no longer retried; one that fails is")
	}
}
