package crontab

import "fmt"

const (
	maxEntries = 10_000
	// Each job has every variable that is set above it, so a short crontab can hold very
	// many. This limit is on their bytes, summed over all jobs.
	maxVariableBytes = 8 << 20
	variableOverhead = 32 // the bytes that a variable counts for beyond its name and value
)

// limits counts what an import has read, so that it can refuse before it needs much memory.
type limits struct{ entries, variableBytes int }

func (l *limits) add(e entry) error {
	if l.entries++; l.entries > maxEntries {
		return fmt.Errorf("one worker file is for up to %d jobs: import them in parts", maxEntries)
	}
	for name, value := range e.env {
		l.variableBytes += len(name) + len(value) + variableOverhead
	}
	if l.variableBytes > maxVariableBytes {
		return fmt.Errorf("each job gets all the variables above it, and by this line they add up to over %d MiB: import the jobs in parts, or set a variable in the command that needs it", maxVariableBytes>>20)
	}
	return nil
}
