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
	rows := [][]string{{"NAME", "APP", "HANDLER", "STATUS", "NEXT", "SCHEDULE"}}
	for _, job := range list {
		rows = append(rows, []string{job.Name, job.App, job.Handler, console.Status(job), stamp(job.Next), scheduleOf(job.Triggers)})
	}
	return writeTable(w, rows)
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
