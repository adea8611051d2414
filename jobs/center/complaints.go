package center

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	complainEvery = time.Minute
	maxSubjects   = 20   // how many apps, jobs or hosts one message is logged for within complainEvery
	maxPending    = 1000 // bounds the memory of a center whose Run, which flushes, was never called
)

// complaints limits how often a warning is logged, for troubles that may come
// thousands of times a second. add only queues the warning and flush logs it, so a
// slow logger cannot hold up a transaction that calls add.
type complaints struct {
	logger *slog.Logger

	mu      sync.Mutex
	since   time.Time
	said    map[string]map[string]bool // by message and subject
	pending []complaint
}

type complaint struct {
	message string
	args    []any
}

// add queues a warning, unless the same message about the same subject, such as an app
// or a host, was queued in this minute.
func (c *complaints) add(message, subject string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.since) >= complainEvery {
		c.since, c.said = time.Now(), map[string]map[string]bool{}
	}
	if c.said[message] == nil {
		c.said[message] = map[string]bool{}
	}
	if subjects := c.said[message]; !subjects[subject] && len(subjects) < maxSubjects {
		subjects[subject] = true
		if len(c.pending) < maxPending {
			c.pending = append(c.pending, complaint{message, args})
		}
	}
}

func (c *complaints) flush(context.Context) error {
	c.mu.Lock()
	pending := c.pending
	c.pending = nil
	c.mu.Unlock()
	for _, p := range pending {
		c.logger.Warn(p.message, p.args...)
	}
	return nil
}
