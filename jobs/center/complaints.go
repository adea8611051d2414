package center

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	complainEvery = time.Minute
	maxSubjects   = 20   // of one message, within complainEvery
	maxPending    = 1000 // for a center that serves its endpoints and does not run
)

// complaints logs troubles that may come thousands of times a second. It keeps
// them for flush, so that add may be called inside a transaction.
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

// add has a warning logged, unless that was done for the subject in this minute.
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
