package pages

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var logRoutes = []route{
	{"GET /runs/{id}/log", account.Viewer, logLines},
}

// logBatch is how many lines a page takes in before it waits to be asked for more.
const logBatch = 20_000

// logLines answers a run's page with some lines, and with how to get the next.
func logLines(q *request) error {
	f := newForm(q.R.Form)
	attempt, from := web.Scalar[int64](f.Form, "attempt"), max(f.Natural("from"), 1)
	if err := f.Err(); err != nil {
		return err
	}
	var data struct {
		Lines   []string
		Next    string // the address of the next lines, if there may be some
		Trigger string // when to ask for them, as htmx has it
		Note    string
	}
	page, err := q.Log(q.Ctx, q.ID, attempt, from)
	switch {
	case errors.Is(err, center.ErrWorker):
		page.Next, data.Trigger = from, "every 5s"
		data.Note = "The log is on the worker, which cannot give it now. " + sentence(err.Error())
	case err != nil:
		return err
	case page.Done && page.Next <= 1:
		data.Note = "This run wrote no log."
	case page.Done:
	case page.Next/logBatch > from/logBatch:
		data.Trigger = "click"
	case len(page.Lines) > 0:
		data.Trigger = "load, every 1s"
	default:
		data.Trigger, data.Note = "every 1s", "Waiting for more…"
	}
	if data.Lines = page.Lines; data.Trigger != "" {
		data.Next = fmt.Sprintf("%s/log?attempt=%d&from=%d", q.frame().RunURL(q.ID), attempt, page.Next)
	}
	return q.render(http.StatusOK, "run", "log", data)
}
