package pages

import (
	"fmt"
	"net/http"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/web"
	"github.com/punctual/punctual/jobs/internal/when"
)

// These rerun or cancel all the runs that the filters of the list select. The
// question is a page of its own, since counting is too slow for every refresh of the list.
var matchingRoutes = []route{
	{"GET /matching/rerun", account.Operator, askAboutRuns(ops.RerunAll)},
	{"POST /matching/rerun", account.Operator, controlRuns(ops.RerunAll)},
	{"GET /matching/cancel", account.Operator, askAboutRuns(ops.CancelAll)},
	{"POST /matching/cancel", account.Operator, controlRuns(ops.CancelAll)},
}

type runsQuestion struct {
	Rerun   bool // else it asks about a cancel
	Query   jobs.RunQuery
	ByState []ops.StateCount
	Count   int
	AskedAt int64 // in Unix nanoseconds
}

// runsAsOf counts the runs that the address's filters selected at one moment. Runs
// that have ended or been planned since then are left out, as nobody was asked about them.
func (q *request) runsAsOf(control ops.RunControl, asked time.Time) (question runsQuestion, bounded jobs.RunQuery, err error) {
	f := newForm(q.R.URL.Query())
	question = runsQuestion{Rerun: control == ops.RerunAll, AskedAt: asked.UnixNano()}
	if question.Query, _, err = q.runQuery(f); err != nil {
		return question, bounded, err
	}
	if err := f.Err(); err != nil {
		return question, bounded, err
	}
	bounded = question.Query
	if question.Rerun {
		bounded.EndedTo = when.Earliest(bounded.EndedTo, asked.Add(1))
	} else {
		bounded.To = when.Earliest(bounded.To, asked.Add(1))
	}
	question.ByState, question.Count, err = q.CountAffected(q.Ctx, control, bounded)
	return question, bounded, err
}

func askAboutRuns(control ops.RunControl) func(*request) error {
	return func(q *request) error {
		question, _, err := q.runsAsOf(control, q.Now())
		if err != nil {
			return err
		}
		return q.show("matching", question)
	}
}

func controlRuns(control ops.RunControl) func(*request) error {
	return func(q *request) error {
		answer := newForm(q.R.PostForm)
		asked, agreed := time.Unix(0, web.Scalar[int64](answer.Form, "asked")), answer.Natural("count")
		if err := answer.Err(); err != nil {
			return err
		}
		now, query, err := q.runsAsOf(control, asked)
		if err != nil {
			return err
		}
		if now.Count > agreed {
			return ops.Refuse(http.StatusConflict, fmt.Sprintf("nothing was done, as %s match now and not %d. Reload the page to be asked again", plural(now.Count, "run"), agreed))
		}
		count, err := q.ControlRuns(q.Ctx, control, query)
		notice := fmt.Sprintf("%s %s.", capital(string(control)), plural(count, "run"))
		if count < agreed {
			notice += fmt.Sprintf(" It no longer applied to the other %d, or was refused for them.", agreed-count)
		}
		return q.finish(err, q.frame().WithQuery("runs"), notice)
	}
}
