package pages

import (
	"cmp"
	"io"
	"net/http"
	"net/url"

	"github.com/punctual/punctual/jobs/console/internal/ops"
)

// showAgain sends a form back as it was typed, with err beside the fields at fault.
func (q *request) showAgain(page string, data any, f *form, err error) error {
	failed := q.Explain(err)
	if len(failed.Fields) == 0 {
		f.Problem = cmp.Or(f.Problem, failed.Message)
	}
	f.refuseAll(err, q.today(f).Location())
	return q.render(failed.Status, page, "layout", data)
}

func (q *request) failPage(f ops.Failure) {
	switch {
	case q.byScript(): // the page stays as it is, and shows the message
		q.W.Header().Set("Content-Type", "text/plain; charset=utf-8")
		q.W.WriteHeader(f.Status)
		_, _ = io.WriteString(q.W, sentence(f.Message))
	case f.Status == http.StatusUnauthorized && q.OwnsLogin():
		http.Redirect(q.W, q.R, q.loginURL(), http.StatusSeeOther)
	default:
		data := struct{ Title, Message, Back string }{Title: http.StatusText(f.Status), Message: f.Message}
		if q.R.Method == http.MethodPost {
			data.Title, data.Back = "This could not be done", q.back()
		}
		if q.render(f.Status, "error", "layout", data) != nil {
			http.Error(q.W, f.Message, f.Status)
		}
	}
}

// loginURL leads through the login to the page that the user was at.
func (q *request) loginURL() string {
	switch here := q.R.URL.RequestURI(); {
	case q.R.Method != http.MethodGet:
		return q.url("login") + "?" + url.Values{"next": {q.back()}, "ended": {"action"}}.Encode()
	case here != q.url():
		return q.url("login") + "?" + url.Values{"next": {here}}.Encode()
	}
	return q.url("login")
}
