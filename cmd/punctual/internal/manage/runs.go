package manage

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/jobs"
)

func newRunsCommand(client *apiClient) *cobra.Command {
	var (
		filter           runFilter
		limit            int
		notRerun, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "runs [NAME]",
		Short: "List the latest runs, of one job or of all",
		Example: `  punctual jobs runs nightly --state failed
  punctual jobs runs --tenant acme --state failed --ended-within 1d --not-rerun`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				if filter.job != "" {
					return errors.New("give a job's name or --job, not both")
				}
				filter.job = args[0]
			}
			query, err := filter.query()
			if err != nil {
				return err
			}
			query.Set("limit", fmt.Sprint(limit))
			if notRerun {
				query.Set("notRerun", "true")
			}
			var page jobs.RunPage
			if err := client.call(cmd.Context(), http.MethodGet, "/runs?"+query.Encode(), nil, &page); err != nil {
				return err
			}
			if len(page.Runs) == 0 {
				filter.warnOfUnknownNames(cmd, client)
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), page, "  ")
			}
			return printRuns(cmd, page.Runs, query.Has("endedFrom") || query.Has("endedTo"))
		},
	}
	filter.addTo(cmd.Flags())
	filter.addEndTo(cmd.Flags())
	cmd.Flags().BoolVar(&notRerun, "not-rerun", false, "leave out the runs that have been rerun")
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, fmt.Sprintf("how many runs to list, up to %d", jobs.MaxPage))
	cmd.Flags().BoolVar(&asJSON, "json", false, "print all fields, as JSON")
	return cmd
}

func printRuns(cmd *cobra.Command, runs []jobs.Run, showEnded bool) error {
	if len(runs) == 0 {
		cmd.PrintErrln("No runs.")
		return nil
	}
	rows := [][]string{{"RUN", "JOB", "PLANNED", "STATE", "ENDED", "TENANT", "RERUN-AS", "MESSAGE"}}
	for _, run := range runs {
		var ended, rerunAs string
		if showEnded {
			ended = stamp(run.Ended)
		}
		if run.RerunAs != 0 {
			rerunAs = fmt.Sprint(run.RerunAs)
		}
		rows = append(rows, []string{
			fmt.Sprint(run.ID), run.Job, stamp(run.Planned), string(run.State), ended, run.Tenant, rerunAs, fmt.Sprintf("%.200s", run.Message),
		})
	}
	return writeTable(cmd.OutOrStdout(), withoutEmpty(rows, "ENDED", "TENANT", "RERUN-AS"))
}
