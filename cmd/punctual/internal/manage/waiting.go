package manage

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/jobs"
)

func newWaitingCommand(client *apiClient) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "waiting NAME",
		Short: "Say how much of a job's work is due and has not started, and why",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var waiting jobs.Waiting
			if err := client.call(cmd.Context(), http.MethodGet, jobPath(args[0], "/waiting"), nil, &waiting); err != nil {
				return err
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), waiting, "  ")
			}
			if err := printHolds(cmd, waiting); err != nil {
				return err
			}
			return printTenants(cmd, waiting.Tenants)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

var holdMeanings = map[jobs.Hold]string{
	jobs.HeldByPause:   "the job is paused",
	jobs.HeldByRate:    "the job's rate or tenantRate is used up",
	jobs.HeldBySlots:   "the job's concurrency or tenantConcurrency is reached",
	jobs.HeldByOverlap: "an earlier run of the job has yet to end",
	jobs.HeldByKey:     "a run with the same key has yet to end",
	jobs.HeldByWorker:  "no node or worker has taken it",
}

func printHolds(cmd *cobra.Command, waiting jobs.Waiting) error {
	if waiting.Due == 0 {
		cmd.Println("Nothing that is due waits.")
		return nil
	}
	if waiting.AtLeast {
		cmd.Print("at least ")
	}
	cmd.Printf("%d due, the oldest since %s\n\n", waiting.Due, stamp(waiting.Oldest))
	rows := [][]string{{"DUE", "HELD-BY", "BECAUSE"}}
	for _, hold := range slices.Sorted(maps.Keys(waiting.Holds)) {
		rows = append(rows, []string{fmt.Sprint(waiting.Holds[hold]), string(hold), holdMeanings[hold]})
	}
	return writeTable(cmd.OutOrStdout(), rows)
}

// printTenants prints nothing for a job whose requests name no tenant.
func printTenants(cmd *cobra.Command, tenants []jobs.TenantLoad) error {
	if !slices.ContainsFunc(tenants, func(load jobs.TenantLoad) bool { return load.Tenant != "" }) {
		return nil
	}
	rows := [][]string{{"TENANT", "REQUESTS", "RUNNING"}}
	for _, load := range tenants {
		rows = append(rows, []string{load.Tenant, fmt.Sprint(load.Requests), fmt.Sprint(load.Running)})
	}
	cmd.Println()
	return writeTable(cmd.OutOrStdout(), rows)
}
