package manage

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

func newListCommand(client *apiClient) *cobra.Command {
	var (
		filter jobFilter
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List jobs, with their status and next time",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := client.listJobs(cmd.Context(), filter.query())
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), jobs.JobPage{Jobs: list}, "  ")
			}
			if len(list) == 0 {
				cmd.PrintErrln("No jobs.")
				return nil
			}
			return writeJobTable(cmd.OutOrStdout(), list)
		},
	}
	filter.addTo(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print all fields, as JSON")
	return cmd
}

func writeJobTable(w io.Writer, list []jobs.JobInfo) error {
	rows := [][]string{{"NAME", "APP", "HANDLER", "STATUS", "NEXT", "SCHEDULE", "LIMITS"}}
	for _, job := range list {
		rows = append(rows, []string{job.Name, job.App, job.Handler, console.Status(job), stamp(job.Next), scheduleOf(job.Triggers), limitsOf(job.Job)})
	}
	return writeTable(w, withoutEmpty(rows, "LIMITS"))
}

// limitsOf lists the limits that a job sets, by their names in a job file.
func limitsOf(job jobs.Job) string {
	var limits []string
	add := func(isSet bool, name string, value any) {
		if isSet {
			limits = append(limits, fmt.Sprint(name, " ", value))
		}
	}
	add(job.Concurrency != 0, "concurrency", job.Concurrency)
	add(job.Rate.Starts != 0, "rate", job.Rate)
	add(job.TenantConcurrency != 0, "tenantConcurrency", job.TenantConcurrency)
	add(job.TenantRate.Starts != 0, "tenantRate", job.TenantRate)
	add(job.MaxBackoff != 0, "maxBackoff", job.MaxBackoff)
	return strings.Join(limits, ", ")
}

func scheduleOf(triggers []jobs.Trigger) string {
	if len(triggers) == 0 {
		return ""
	}
	var text string
	switch t := triggers[0]; {
	case t.Every != 0:
		text = "every " + t.Every.String()
	case t.FixedDelay != 0:
		text = t.FixedDelay.String() + " after each run"
	case !t.At.IsZero():
		text = "at " + t.At.Format(time.RFC3339)
	default:
		text = strings.TrimSpace(t.Cron + " " + t.Zone)
	}
	if len(triggers) > 1 {
		text += fmt.Sprintf(", and %d more", len(triggers)-1)
	}
	return text
}
