package pages

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/punctual/punctual/internal/terminal"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var logRoutes = []route{
	{"GET /runs/{id}/log", account.Viewer, logLines},
}

// logPatience is how long a worker may take to give its log. It is shorter than the page's
// own timeout, so that the page blames a worker that hangs, and not the center.
const logPatience = 5 * time.Second

// logLines answers static/log.js with some lines, and what to say after them.
func logLines(q *request) error {
	f := newForm(q.R.Form)
	attempt, from := web.Scalar[int64](f.Form, "attempt"), max(f.Natural("from"), 1)
	if err := f.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(q.Ctx, logPatience)
	defer cancel()
	page, err := q.Log(ctx, q.ID, attempt, from)
	var note string
	switch {
	case errors.Is(err, center.ErrWorker) && ctx.Err() != nil:
		page.Next, note = from, "The log is on the worker, which does not answer."
	case errors.Is(err, center.ErrWorker):
		page.Next, note = from, "The log is on the worker, which cannot give it now. "+sentence(err.Error())
	case err != nil:
		return err
	case page.EndOnly:
		note = "The worker is gone or no longer has the log. This is only its end, which was stored with the run."
	case page.Done && page.Next <= 1:
		note = "The worker has no log of this run: the run wrote none, or the worker no longer has it."
	case !page.Done && len(page.Lines) == 0:
		note = "Waiting for more…"
	}
	for i, line := range page.Lines {
		page.Lines[i] = terminal.Line(line)
	}
	q.W.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(q.W).Encode(struct { // it fails only if the browser has left
		center.LogPage
		Note string `json:"note"`
	}{page, note})
	return nil
}
