package manage

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/jobs"
)

// runFilter holds the flags by which runs, rerun and cancel choose runs.
type runFilter struct {
	job, tenant              string
	apps, states             []string
	endedFrom, endedTo, zone string
	endedWithin              time.Duration
}

func (f *runFilter) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.job, "job", "", "only the runs of the job with this `name`")
	flags.StringArrayVar(&f.apps, "app", nil, "only the runs of this `app`; may be repeated")
	flags.StringVar(&f.tenant, "tenant", "", "only the runs of this `tenant`")
	flags.StringArrayVar(&f.states, "state", nil, "only runs in this `state`, such as failed; may be repeated")
}

// addEndTo adds the flags that only runs which have ended can match.
func (f *runFilter) addEndTo(flags *pflag.FlagSet) {
	settings.DurationVar(flags, &f.endedWithin, "ended-within", 0, "only runs that ended this recently, such as 2h or 1d")
	flags.StringVar(&f.endedFrom, "ended-from", "", "only runs that ended at or after this `time`, such as 2027-03-13T09:00Z")
	flags.StringVar(&f.endedTo, "ended-to", "", "only runs that ended before this `time`; a date includes its whole day")
	flags.StringVar(&f.zone, "zone", "", "the `zone` of dates, and of times that have no offset")
}

// query returns the API's parameters for the filters that are set.
func (f *runFilter) query() (url.Values, error) {
	from, to, err := f.endedPeriod()
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	for name, texts := range map[string][]string{"job": {f.job}, "tenant": {f.tenant}, "app": f.apps, "state": f.states} {
		for _, text := range texts {
			if text != "" {
				query.Add(name, text)
			}
		}
	}
	for name, t := range map[string]time.Time{"endedFrom": from, "endedTo": to} {
		if !t.IsZero() {
			query.Set(name, t.UTC().Format(time.RFC3339Nano))
		}
	}
	return query, nil
}

// endedPeriod returns a zero time for an end of the period that is left open.
func (f *runFilter) endedPeriod() (from, to time.Time, err error) {
	if from, err = readTime("--ended-from", f.endedFrom, f.zone); err != nil {
		return from, to, err
	}
	if to, err = readTime("--ended-to", f.endedTo, f.zone); err != nil {
		return from, to, err
	}
	if isDate(f.endedTo) {
		to = to.AddDate(0, 0, 1)
	}
	if f.endedWithin != 0 {
		if !from.IsZero() {
			return from, to, errors.New("give --ended-within or --ended-from, not both")
		}
		from = time.Now().Add(-f.endedWithin)
	}
	if !to.IsZero() && !from.Before(to) {
		return from, to, errors.New("--ended-to must be after the start of the period")
	}
	return from, to, nil
}

// refuseBlanks is for commands that change runs: --tenant "$UNSET" must not mean every tenant.
func (f *runFilter) refuseBlanks(flags *pflag.FlagSet) error {
	namesNoState := func(list string) bool { return isBlank(strings.ReplaceAll(list, ",", "")) }
	if hasBlank(flags, "job", "tenant", "ended-from", "ended-to") || slices.ContainsFunc(f.apps, isBlank) || slices.ContainsFunc(f.states, namesNoState) {
		return errors.New("nothing was changed: a filter is blank, and would choose more runs than you meant")
	}
	return nil
}

// warnOfUnknownNames is for a filter that has matched no run, where a misspelled name would
// look like a job with no failures. It is no error, since a deleted job keeps its history.
func (f *runFilter) warnOfUnknownNames(cmd *cobra.Command, client *apiClient) {
	if f.job != "" {
		err := client.call(cmd.Context(), http.MethodGet, jobPath(f.job, ""), nil, nil)
		if refused, ok := errors.AsType[*apiError](err); ok && refused.status == http.StatusNotFound {
			cmd.PrintErrln("warning:", refused.Message)
		}
	}
	for _, app := range f.apps {
		var page jobs.JobPage
		err := client.call(cmd.Context(), http.MethodGet, "/jobs?limit=1&app="+url.QueryEscape(app), nil, &page)
		if err == nil && len(page.Jobs) == 0 {
			cmd.PrintErrf("warning: no job has the app %q\n", app)
		}
	}
}
