package manage

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

type backfillFlags struct {
	from, to, zone string
	dryRun         bool
}

func newBackfillCommand(client *apiClient) *cobra.Command {
	var f backfillFlags
	cmd := &cobra.Command{
		Use:   "backfill NAME --from TIME --to TIME",
		Short: "Run a job for each of its times in a past period, oldest first",
		Long: `Run a job for each of its times in a past period, oldest first.

Both ends are included, and a date alone stands for its whole day.`,
		Example: "  punctual jobs backfill nightly --from 2027-03-01 --to 2027-03-07 --dry-run",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.backfill(cmd, client, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "the first `time`, such as 2027-03-01 or 2027-03-01T09:00")
	flags.StringVar(&f.to, "to", "", "the last `time`")
	flags.StringVar(&f.zone, "zone", "", "the `zone` of times that have no offset (default: that of the job's first trigger)")
	flags.BoolVar(&f.dryRun, "dry-run", false, "list the times, but run nothing")
	return cmd
}

func (f backfillFlags) backfill(cmd *cobra.Command, client *apiClient, name string) error {
	if isBlank(f.from) || isBlank(f.to) {
		return errors.New("give the period with --from and --to")
	}
	var job jobs.JobInfo
	if err := client.call(cmd.Context(), http.MethodGet, jobPath(name, ""), nil, &job); err != nil {
		return err
	}
	f.zone = cmp.Or(f.zone, zoneOf(job.Triggers))
	from, to, err := f.period(time.Now())
	if err != nil {
		return err
	}
	var reply struct{ Times []time.Time }
	path := jobPath(name, fmt.Sprintf("/backfill?dryRun=%t", f.dryRun))
	if err := client.call(cmd.Context(), http.MethodPost, path, map[string]time.Time{"from": from, "to": to}, &reply); err != nil {
		return err
	}
	if !f.dryRun {
		cmd.Printf("queued %d runs of %s\n", len(reply.Times), cell(name))
		return nil
	}
	for _, t := range reply.Times {
		cmd.Println(t.In(from.Location()).Format(time.RFC3339Nano))
	}
	cmd.Printf("would queue %d runs of %s\n", len(reply.Times), cell(name))
	return nil
}

func (f backfillFlags) period(now time.Time) (from, to time.Time, err error) {
	if from, err = readTime("--from", f.from, f.zone); err != nil {
		return from, to, err
	}
	if to, err = readTime("--to", f.to, f.zone); err != nil {
		return from, to, err
	}
	if isDate(f.to) && to.Before(now) {
		to = to.AddDate(0, 0, 1).Add(-1)
		if to.After(now) { // the date is today, and a backfill cannot reach into the future
			to = now
		}
	}
	return from, to, nil
}

// isDate reports whether text is a date with no time of day.
func isDate(text string) bool {
	_, err := timeutil.ParseDate(text)
	return err == nil
}

// zoneOf returns the zone of the first trigger, which may stand in its cron expression.
func zoneOf(triggers []jobs.Trigger) string {
	if len(triggers) == 0 {
		return "UTC"
	}
	expression, err := cron.Parse(triggers[0].Cron, cron.WithDialect(cron.Dialect(triggers[0].Dialect)))
	if err == nil && expression.Location() != nil {
		return expression.Location().String()
	}
	return cmp.Or(triggers[0].Zone, "UTC")
}

// readTime reads a flag's time, and gives the zero time for blank text. If zoneName is
// empty, the text must end in Z or an offset.
func readTime(flag, text, zoneName string) (t time.Time, err error) {
	var zone *time.Location
	if zoneName != "" {
		if zone, err = human.Zone(zoneName); err != nil {
			return t, fmt.Errorf("--zone %w", err)
		}
	}
	t, err = document.ParseTime(text, zone)
	if errors.Is(err, document.ErrNoZone) {
		return t, fmt.Errorf("%s: %w, or give --zone", flag, err)
	}
	if err != nil {
		return t, fmt.Errorf("%s: %w", flag, err)
	}
	return t, nil
}
