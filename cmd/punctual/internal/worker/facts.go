package worker

import (
	"strconv"
	"time"

	"github.com/punctual/punctual/jobs/xxl"
)

// factsOf describes a run. A command gets these as variables such as PUNCTUAL_JOB,
// and an HTTP call sends them as headers such as Punctual-Job.
func factsOf(run xxl.Run) map[string]string {
	return map[string]string{
		"JOB":     run.Job,
		"PLANNED": run.Planned.UTC().Format(time.RFC3339Nano),
		"ATTEMPT": strconv.Itoa(run.Attempt),
		"SHARD":   strconv.Itoa(run.Shard),
		"SHARDS":  strconv.Itoa(run.Shards),
	}
}
