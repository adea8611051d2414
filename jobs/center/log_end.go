package center

import (
	"context"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/logend"
	"github.com/punctual/punctual/jobs/internal/remote"
)

const (
	// fetchLogsWithin is how long results may wait for their logs. A Java worker gives
	// the center 3 s to answer a callback, and storing needs some of that.
	fetchLogsWithin = 1500 * time.Millisecond
	fetchLogsAtOnce = 4
)

// fetchLogEnds adds the end of the log to the failures that have come without one. A
// Go worker sends it with the result, but a Java worker has to be asked. A log that
// cannot be had before the deadline is left out, as the result matters more.
func (c *Center) fetchLogEnds(ctx context.Context, results []remote.Result, deadline time.Time) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	var fetches errgroup.Group
	fetches.SetLimit(fetchLogsAtOnce)
	for i := range results {
		r := &results[i]
		if r.State != jobs.Succeeded && !r.Unstarted && r.Postpone == 0 && r.LogEnd == "" && ctx.Err() == nil {
			fetches.Go(func() error {
				r.LogEnd = c.fetchLogEnd(ctx, *r)
				return nil
			})
		}
	}
	_ = fetches.Wait() // no fetch returns an error
}

func (c *Center) fetchLogEnd(ctx context.Context, result remote.Result) string {
	attempt, err := c.gateway.Attempt(ctx, result.AttemptID)
	if err != nil || !mayCountFor(result, attempt) {
		return ""
	}
	w, err := c.directory.holder(ctx, attempt)
	if err != nil || w.isDown() {
		return ""
	}
	// The protocol cannot ask for the last lines. A Java worker answers with all of them,
	// and a Go worker with a first page, which says whether it is also the last.
	sent, err := w.client.Log(ctx, keyOf(attempt), 1)
	if err != nil || sent.To < 1 || sent.Plain && !sent.End {
		return ""
	}
	return strings.Clone(logend.Of(plainText(sent, sent.Text))) // so as not to keep the whole log in memory
}

// storedLogEnd returns the page to show for an attempt whose worker cannot give its
// log. EndOnly is false if the store has nothing of it.
func (c *Center) storedLogEnd(ctx context.Context, attempt jobs.Attempt, from int) (LogPage, error) {
	if attempt.State == jobs.Running || attempt.State == jobs.Succeeded {
		return LogPage{}, nil
	}
	text, err := c.gateway.LogEnd(ctx, attempt.ID)
	page := LogPage{Next: from, Done: true, EndOnly: text != ""}
	for line := range strings.Lines(text) {
		page.Lines = append(page.Lines, strings.TrimRight(line, "\r\n"))
	}
	return page, err
}
