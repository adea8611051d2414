package center

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs"
)

const (
	logTimeout  = 15 * time.Second
	maxLogLines = 5000 // of one page
)

// LogPage is a stretch of an attempt's log.
type LogPage struct {
	Lines []string `json:"lines"` // plain text from the worker: escape it
	Next  int      `json:"next"`  // the line to ask from next
	Done  bool     `json:"done"`  // the attempt has ended and there is no more
}

// Log reads an attempt's log from its worker, starting at line from; the first line is
// 1. A run's first attempt has the run's ID, and [jobs.Scheduler.Attempts] lists its
// retries and shards. If the worker cannot give the log, the error wraps [ErrWorker].
func (c *Center) Log(ctx context.Context, attemptID int64, from int) (LogPage, error) {
	// The attempt is read before its log. If it has ended by now, no line can be added
	// after the log is read.
	attempt, err := c.scheduler.GetAttempt(ctx, attemptID)
	if err != nil {
		return LogPage{}, err
	}
	from = min(max(from, 1), math.MaxInt32-maxLogLines)
	page := LogPage{Lines: []string{}, Next: from, Done: attempt.State != jobs.Running}
	if attempt.Worker == "" {
		return page, nil
	}
	w, err := c.directory.holder(ctx, attempt)
	if errors.Is(err, errUnknownAddress) {
		return LogPage{}, fmt.Errorf("%w: %s: %w", ErrWorker, attempt.Worker, err)
	} else if err != nil {
		return LogPage{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	sent, err := w.client.Log(ctx, keyOf(attempt), from)
	if err != nil {
		return LogPage{}, fmt.Errorf("%w: %s: %w", ErrWorker, attempt.Worker, err)
	}
	if sent.To < from {
		return page, nil // no new lines; if a Java worker sent text, it only says that the file is missing
	}
	page.Next, page.Done = sent.To+1, page.Done && sent.End
	count := 0
	for line := range strings.Lines(sent.Text) {
		if count++; count > maxLogLines {
			page.Next, page.Done = from+maxLogLines, false
			break
		}
		if line = strings.TrimRight(line, "\r\n"); !sent.Plain {
			page.Lines = append(page.Lines, strings.Split(line, "<br>")...)
		} else {
			page.Lines = append(page.Lines, line)
		}
	}
	return page, nil
}
