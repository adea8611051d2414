package main

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/cmd/punctual/internal/jobfile"
	"github.com/punctual/punctual/jobs"
)

func newApplyCommand(client *apiClient) *cobra.Command {
	var (
		dryRun bool
		files  []string
	)
	cmd := &cobra.Command{
		Use:   "apply FILE...",
		Short: "Create and update jobs from YAML or JSON files, all or nothing",
		Long: `Create and update jobs from YAML or JSON files, or from standard input for "-".

If any job is refused, none is changed. Jobs that the files do not name stay as they are.`,
		Example: `  # jobs.yaml
  jobs:
    - name: nightly
      app: billing
      handler: report
      triggers:
        - cron: "0 2 * * *"
          zone: Europe/Berlin

  punctual jobs apply --dry-run jobs.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if files = append(files, args...); len(files) == 0 {
				return errors.New(`name a file of jobs, or "-" for standard input`)
			}
			var set jobfile.Set
			for _, name := range files {
				if err := readInput(cmd, name, set.Read); err != nil {
					return fmt.Errorf("nothing was changed:\n%w", err)
				}
			}

			var reply struct{ Changes []change }
			err := client.call(cmd.Context(), http.MethodPost, fmt.Sprintf("/jobs?dryRun=%t", dryRun), set.File, &reply)
			if refused, ok := errors.AsType[*apiError](err); ok && len(refused.Fields) > 0 {
				return fmt.Errorf("nothing was changed:\n%w", set.Locate(refused.Fields))
			} else if err != nil {
				return err
			}
			printChanges(cmd, reply.Changes, dryRun)
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the files and say what would change, but change nothing")
	cmd.Flags().StringArrayVarP(&files, "file", "f", nil, "another way to name a `FILE`")
	return cmd
}

// change is what became of a job, and why it cannot run now, if so.
type change struct {
	jobs.Change
	Warning string
}

func printChanges(cmd *cobra.Command, changes []change, dryRun bool) {
	count := map[jobs.Action]int{}
	for _, change := range changes {
		if count[change.Action]++; change.Action != jobs.Unchanged {
			cmd.Println(change.Action, cell(change.Job))
		}
	}
	cmd.Printf("%d created, %d updated, %d unchanged", count[jobs.Created], count[jobs.Updated], count[jobs.Unchanged])
	if dryRun {
		cmd.Print(" (dry run: nothing was stored)")
	}
	cmd.Println()
	printWarnings(cmd, changes)
}

// printWarnings gives each cause once, with the first job that it holds up.
func printWarnings(cmd *cobra.Command, changes []change) {
	const most = 10
	seen := map[string]bool{}
	for _, change := range changes {
		if change.Warning == "" || seen[change.Warning] {
			continue
		}
		if seen[change.Warning] = true; len(seen) <= most {
			warn(cmd, change.Job, change.Warning)
		}
	}
	if len(seen) > most {
		cmd.PrintErrf("and %d more warnings\n", len(seen)-most)
	}
}

func newExportCommand(client *apiClient) *cobra.Command {
	var (
		filter jobFilter
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print jobs as a file that apply takes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := client.listJobs(cmd.Context(), filter.query())
			if err != nil {
				return err
			}
			file := jobfile.File{Jobs: make([]jobs.Job, len(list))}
			for i, job := range list {
				job.Version = 0 // with it, the file would apply only once, and only here
				file.Jobs[i] = job.Job
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), file, "  ")
			}
			return jobfile.Write(cmd.OutOrStdout(), file)
		},
	}
	filter.addTo(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, not YAML")
	return cmd
}
