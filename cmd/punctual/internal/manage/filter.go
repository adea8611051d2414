package manage

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// jobFilter holds the flags by which commands choose jobs.
type jobFilter struct {
	search, group          string
	apps                   []string
	paused, failing, ended bool
}

func (f *jobFilter) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.search, "search", "", "only jobs with this `text` in their name, group, handler, app or description")
	flags.StringVar(&f.group, "group", "", "only the jobs of this `group`")
	flags.StringArrayVar(&f.apps, "app", nil, "only the jobs of this `app`; may be repeated")
	flags.BoolVar(&f.paused, "paused", false, "only paused jobs")
	flags.BoolVar(&f.failing, "failing", false, "only jobs that have failed since their last success")
	flags.BoolVar(&f.ended, "ended", false, "only jobs whose triggers have no time left")
}

// query returns the API's parameters for the filters that are set.
func (f *jobFilter) query() url.Values {
	query := url.Values{}
	for name, text := range map[string]string{"search": f.search, "group": f.group} {
		if text != "" {
			query.Set(name, text)
		}
	}
	for _, app := range f.apps {
		query.Add("app", app)
	}
	for name, set := range map[string]bool{"paused": f.paused, "failing": f.failing, "ended": f.ended} {
		if set {
			query.Set(name, "true")
		}
	}
	return query
}

// refuseBlanks is for commands that change jobs: --app "$UNSET" must not mean every app.
func (f *jobFilter) refuseBlanks(flags *pflag.FlagSet) error {
	if hasBlank(flags, "search", "group") || slices.ContainsFunc(f.apps, isBlank) {
		return errors.New("nothing was changed: a filter is blank, and would choose more jobs than you meant")
	}
	return nil
}

// hasBlank reports whether one of the named flags was given with a blank value.
func hasBlank(flags *pflag.FlagSet, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return flags.Changed(name) && isBlank(flags.Lookup(name).Value.String())
	})
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
