package pages

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

// onceInput has a random value that is new each time a page is drawn. An action is
// known by that value, its address and its form. So a double click or a retry is
// the same action, and a changed form is another. When an answer gets lost,
// static/actions.js keeps the value for the retry, even over a reload.
const onceInput = "_once"

// actOnce calls the handler of a form, unless the action has been done before.
// Then the browser gets the answer that it got, or missed, the first time.
func (q *request) actOnce(handle func(*request) error) error {
	if q.R.PostForm.Get(onceInput) == "" || q.asksForAState() {
		return handle(q)
	}
	var failed error
	earlier, err := q.Once(q.Ctx, q.R.URL.RequestURI()+"\n"+q.R.PostForm.Encode(), func() *ops.Outcome {
		failed = handle(q)
		return q.outcome
	})
	switch {
	case err != nil:
		return err
	case earlier != nil:
		return q.finish(nil, earlier.Page, earlier.Notice+" This was done when you first sent it, and not again.")
	}
	return failed
}

// asksForAState reports whether the action says how something should be, as an edit,
// a pause and a resume do. Repeating one is harmless, while its first answer may no
// longer be true, so it is carried out each time.
func (q *request) asksForAState() bool {
	verb := path.Base(q.R.Pattern)
	return q.R.PostForm.Has(baseInput) || verb == "pause" || verb == "resume"
}

// finish ends a change: unless it failed with err, the browser goes on to a
// page, which shows the notice.
func (q *request) finish(err error, page, notice string) error {
	if err != nil {
		return err
	}
	outcome := &ops.Outcome{Page: page, Notice: strings.TrimSpace(notice + " " + q.remark)}
	q.outcome = outcome
	if outcome.Notice != "" {
		q.SetCookie(noticeCookie, url.QueryEscape(outcome.Notice), time.Minute)
	}
	if q.byScript() {
		q.W.Header().Set("Location", outcome.Page)
		q.W.WriteHeader(http.StatusNoContent)
		return nil
	}
	http.Redirect(q.W, q.R, outcome.Page, http.StatusSeeOther)
	return nil
}

// finishShowing ends a change whose result is a secret, such as a new token. It shows the
// page at once, since a redirect would need the secret in a cookie, an address or the
// store. If the action is repeated, the browser gets repeat and not the secret.
func (q *request) finishShowing(page string, data any, repeat ops.Outcome) error {
	q.outcome = &repeat
	return q.show(page, data)
}

const noticeCookie = "punctual_notice"

func (q *request) takeNotice() string {
	notice, _ := url.QueryUnescape(q.Cookie(noticeCookie))
	if notice != "" {
		q.SetCookie(noticeCookie, "", web.RemoveCookie)
	}
	return notice
}

// unclean finds a // or a /.. in a path, either of which could lead a browser out of the console.
var unclean = regexp.MustCompile(`(?i)//|/(\.|%2e){1,2}(/|$)`)

// ownPage returns the path and query of an address if they are of this
// console, and else the overview's.
func (q *request) ownPage(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Path, q.url()) || unclean.MatchString(u.EscapedPath()) {
		return q.url()
	}
	return u.RequestURI()
}

// back is the page that a form was sent from.
func (q *request) back() string { return q.ownPage(q.R.Referer()) }
