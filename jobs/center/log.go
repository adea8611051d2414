package center

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/wire"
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
	// EndOnly says that the worker could not give the log. Lines are then all that the
	// store has of it, whichever line was asked for, and Done is true.
	EndOnly bool `json:"endOnly,omitempty"`
}

// Log reads an attempt's log from its worker, starting at line from; the first line is
// 1. A run's first attempt has the run's ID, and [jobs.Scheduler.Attempts] lists its
// retries and shards.
//
// The store keeps the last 16 KiB of the log of an attempt that did not succeed. Log
// returns that if the worker is gone or no longer has the log: see [LogPage.EndOnly].
// If there is neither a worker nor a stored end, the error wraps [ErrWorker].
func (c *Center) Log(ctx context.Context, attemptID int64, from int) (LogPage, error) {
	// The attempt is read before its log. If it has ended by now, no line can be added
	// after the log is read.
	attempt, err := c.gateway.Attempt(ctx, attemptID)
	if err != nil {
		return LogPage{}, err
	}
	from = min(max(from, 1), math.MaxInt32-maxLogLines)
	// This is read first, since a worker that hangs may use up all the time that ctx has.
	end, err := c.storedLogEnd(ctx, attempt, from)
	if err != nil {
		return LogPage{}, err
	}
	page, err := c.askForLog(ctx, attempt, from)
	workerHasNone := errors.Is(err, ErrWorker) || err == nil && page.Next == 1
	if workerHasNone && end.EndOnly {
		return end, nil
	}
	return page, err
}

func (c *Center) askForLog(ctx context.Context, attempt jobs.Attempt, from int) (LogPage, error) {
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
		line = plainText(sent, strings.TrimRight(line, "\r\n"))
		page.Lines = append(page.Lines, strings.Split(line, "\n")...)
	}
	return page, nil
}

// plainText turns the <br> tags in some text of a Java worker's page into line ends.
func plainText(page wire.LogPage, text string) string {
	if page.Plain {
		return text
	}
	return strings.ReplaceAll(text, "<br>", "\n")
}
