package manage

import (
	"context"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/cmd/punctual/internal/jobfile"
	"github.com/punctual/punctual/jobs"
)

func newExportCommand(client *apiClient) *cobra.Command {
	var (
		filter jobFilter
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print jobs and calendars as a file that apply takes",
		Long:  "Print jobs and calendars as a file that apply takes. With a filter, only the calendars that those jobs name.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := client.export(cmd.Context(), filter)
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), file, "  ")
			}
			return jobfile.Write(cmd.OutOrStdout(), file)
		},
	}
	filter.addTo(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, not YAML")
	return cmd
}

func (c *apiClient) export(ctx context.Context, filter jobFilter) (jobfile.File, error) {
	list, err := c.listJobs(ctx, filter.query())
	if err != nil {
		return jobfile.File{}, err
	}
	file := jobfile.File{Jobs: make([]jobs.Job, len(list))}
	named := map[string]bool{}
	for i, job := range list {
		job.Version = 0 // apply refuses a job whose version is not the stored one, as on another center
		for _, ended := range job.EndedTriggers {
			job.Triggers[ended].Ended = true // so that another database does not run it again
		}
		file.Jobs[i] = job.Job
		for _, trigger := range job.Triggers {
			named[trigger.Calendar] = true
		}
	}
	var stored struct{ Calendars []jobs.Calendar }
	err = c.call(ctx, http.MethodGet, "/calendars", nil, &stored)
	file.Calendars = stored.Calendars
	if len(filter.query()) > 0 {
		file.Calendars = slices.DeleteFunc(file.Calendars, func(calendar jobs.Calendar) bool { return !named[calendar.Name] })
	}
	return file, err
}
