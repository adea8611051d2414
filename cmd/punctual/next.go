package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

const maxNextCount = 100_000

type nextFlags struct {
	zone, dialect, from string
	count               int
	json                bool
}

func newNextCommand() *cobra.Command {
	var flags nextFlags
	cmd := &cobra.Command{
		Use:   "next EXPR",
		Short: "Explain a cron expression and list its next times",
		Example: `  punctual next '0 9 * * MON-FRI'
  punctual next '30 2 * * *' --zone America/New_York --from 2027-03-13
  punctual next '0 0 9 ? * 2' --dialect quartz -n 10 --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("next takes one expression, in quotes, as in '0 9 * * *'; it was given %d arguments", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			forecasts, err := flags.forecast(args[0], time.Now())
			if len(forecasts) == 0 {
				return err
			}
			return errors.Join(printForecasts(cmd.OutOrStdout(), forecasts, flags.json), err)
		},
	}
	cmd.Flags().StringVar(&flags.zone, "zone", "", "a zone, such as Europe/Berlin or UTC+8 (default: the expression's CRON_TZ, else local)")
	cmd.Flags().StringVar(&flags.dialect, "dialect", "", "unix, spring, quartz or robfig (default: whichever fits)")
	cmd.Flags().StringVar(&flags.from, "from", "", "list times after this one, as 2027-03-13, 2027-03-13T09:00 or RFC 3339 (default: now)")
	cmd.Flags().IntVarP(&flags.count, "count", "n", 5, "how many times to list")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	return cmd
}

// forecast returns one forecast or, with an error, both of an ambiguous expression.
func (f nextFlags) forecast(text string, now time.Time) ([]forecast, error) {
	if f.count < 1 || f.count > maxNextCount {
		return nil, fmt.Errorf("-n is %d, want 1 to %d", f.count, maxNextCount)
	}
	readings, err := f.readings(text)
	if err != nil {
		return nil, err
	}
	loc, err := f.location(readings[0].Location())
	if err != nil {
		return nil, err
	}
	from := now.Truncate(time.Second).In(loc)
	if f.from != "" {
		if from, err = parseFrom(f.from, loc); err != nil {
			return nil, err
		}
	}
	first := newForecast(readings[0], from, f.count)
	switch {
	case len(readings) > 1:
		return []forecast{first, newForecast(readings[1], from, f.count)},
			errors.New("the expression is ambiguous: choose with --dialect spring or --dialect quartz")
	case len(first.Next) == 0 && !readings[0].Off():
		return nil, fmt.Errorf("%q (%s) never fires after %s", first.Expression, first.Description, from.Format(time.RFC3339))
	}
	return []forecast{first}, nil
}

func (f nextFlags) readings(text string) ([]*cron.Expression, error) {
	e, err := cron.Parse(text, cron.WithDialect(cron.Dialect(f.dialect)))
	if both, ok := errors.AsType[*cron.AmbiguousError](err); ok {
		return []*cron.Expression{both.Spring, both.Quartz}, nil
	}
	return []*cron.Expression{e}, err
}

// location reconciles --zone with the zone that the expression names, if any.
func (f nextFlags) location(bound *time.Location) (*time.Location, error) {
	if strings.TrimSpace(f.zone) == "" {
		return cmp.Or(bound, time.Local), nil
	}
	loc, err := human.Zone(f.zone)
	if err != nil {
		return nil, fmt.Errorf("--zone %w", err)
	}
	if bound != nil && bound.String() != loc.String() {
		return nil, fmt.Errorf("--zone is %q but the expression names %s: drop one of them", f.zone, bound)
	}
	return loc, nil
}

func parseFrom(text string, loc *time.Location) (time.Time, error) {
	iso := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, iso); err == nil {
			return t.In(loc), nil
		}
	}
	dateText, clockText, _ := strings.Cut(iso, "T")
	date, dateErr := timeutil.ParseDate(dateText)
	at, clockErr := timeutil.ParseTimeOfDay(cmp.Or(clockText, "00:00"))
	// Through a rule, so that a skipped or repeated time follows the policy.
	rule, err := timeutil.EveryDays(1, date, at)
	if cmp.Or(dateErr, clockErr, err) == nil && !strings.HasPrefix(clockText, "24") {
		return rule.Next(time.Date(date.Year-1, 1, 1, 0, 0, 0, 0, loc)), nil
	}
	return time.Time{}, fmt.Errorf("--from is %q, want a time such as 2027-03-13, 2027-03-13T09:00 or 2027-03-13T09:00:00Z", text)
}
