package worker

import (
	"strconv"
	"time"

	"github.com/punctual/punctual/jobs/xxl"
)

// factsOf is what a command learns of its run from variables, and a server from headers.
func factsOf(run xxl.Run) map[string]string {
	return map[string]string{
		"JOB":     run.Job,
		"PLANNED": run.Planned.UTC().Format(time.RFC3339Nano),
		"ATTEMPT": strconv.Itoa(run.Attempt),
		"SHARD":   strconv.Itoa(run.Shard),
		"SHARDS":  strconv.Itoa(run.Shards),
	}
}
