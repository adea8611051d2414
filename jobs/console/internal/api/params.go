package api

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var (
	flagOptions = []string{"dryRun", "createOnly", "notRerun"}
	flagFilters = []string{"failing", "paused", "ended"}
	timeFilters = []string{"from", "to", "endedFrom", "endedTo"}
	textFilters = []string{"search", "group", "app", "job", "tenant", "state"}
)

// checkParams refuses what would otherwise be ignored: a mistyped dryRun must
// not change anything.
func (q *request) checkParams(params []string) error {
	values, err := url.ParseQuery(q.R.URL.RawQuery)
	if err != nil {
		return ops.Malformed(err)
	}
	for name := range values {
		if !slices.Contains(params, name) {
			problem := "no such parameter; this call takes none"
			if len(params) > 0 {
				problem = "no such parameter; there are " + strings.Join(params, ", ")
			}
			return &jobs.FieldError{Field: fmt.Sprintf("%.60s", name), Problem: problem}
		}
	}
	if q.R.Method == http.MethodGet {
		return nil
	}
	return q.refuseBlankFilters(values)
}

// refuseBlankFilters is for calls that change what their filters choose.
// In a script, ?tenant=$UNSET must not mean every tenant.
func (q *request) refuseBlankFilters(values url.Values) error {
	filters := slices.Concat(textFilters, timeFilters, slices.DeleteFunc(slices.Clone(flagFilters), q.hasBare))
	for _, name := range filters {
		for _, value := range values[name] {
			if name == "state" {
				value = strings.ReplaceAll(value, ",", "") // it is a list
			}
			if strings.TrimSpace(value) == "" {
				return &jobs.FieldError{Field: name, Problem: "is blank, and would choose more than you meant; a batch with no filter takes all=true"}
			}
		}
	}
	return nil
}

// hasBare reports whether a parameter is given with no equals sign, as in ?paused.
func (q *request) hasBare(name string) bool {
	return slices.Contains(strings.Split(q.R.URL.RawQuery, "&"), name)
}

// query returns the parameters of an API call. A flag with no value, as in ?dryRun, is true.
func (q *request) query() *web.Form {
	f := web.NewForm(q.R.URL.Query())
	for _, flag := range slices.Concat(flagOptions, flagFilters) {
		if f.Has(flag) && f.Text(flag) == "" {
			f.Set(flag, "true")
		}
	}
	// Only a bare ?all counts. ?all=$UNSET in a script must not choose everything.
	if q.hasBare("all") {
		f.Set("all", "true")
	}
	for _, name := range timeFilters {
		f.Set(name, lostPlus.ReplaceAllString(f.Get(name), "$1+$2"))
	}
	return f
}

// lostPlus finds the blank in a time such as 09:00:00 08:00. It was a + that the caller did not
// escape, and a query string reads that as a blank.
var lostPlus = regexp.MustCompile(`(:[\d.]+) (\d\d:\d\d)$`)
