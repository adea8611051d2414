package manage

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/cmd/punctual/internal/jobfile"
	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/jobs"
)

type applyFlags struct {
	dryRun, prune bool
	scope         jobFilter
	files         []string
}

func newApplyCommand(client *apiClient) *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{
		Use:   "apply FILE...",
		Short: "Create and update jobs and calendars from YAML or JSON files, all or nothing",
		Long: `Create and update jobs and calendars from YAML or JSON files, or from standard input for "-".

If anything is refused, nothing is changed. Jobs that the files do not name stay as
they are, unless --prune deletes those of an app or a group.`,
		Example: `  # jobs.yaml
  jobs:
    - name: nightly
      app: billing
      handler: report
      triggers:
        - cron: "0 2 * * *"
          zone: Europe/Berlin

  punctual jobs apply --dry-run --prune --app billing jobs.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			f.files = append(f.files, args...)
			return f.apply(cmd, client)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.dryRun, "dry-run", false, "check the files and say what would change, but change nothing")
	flags.StringArrayVarP(&f.files, "file", "f", nil, "another way to name a `FILE`")
	flags.BoolVar(&f.prune, "prune", false, "also delete the jobs of --app or --group that the files do not name")
	flags.StringArrayVar(&f.scope.apps, "app", nil, "prune the jobs of this `app`; may be repeated")
	flags.StringVar(&f.scope.group, "group", "", "prune the jobs of this `group`")
	return cmd
}

func (f applyFlags) apply(cmd *cobra.Command, client *apiClient) error {
	if err := f.scope.refuseBlanks(cmd.Flags()); err != nil {
		return err
	}
	query := f.scope.query()
	switch {
	case len(f.files) == 0:
		return errors.New(`name a file of jobs, or "-" for standard input`)
	case f.prune && len(query) == 0:
		return errors.New("--prune needs --app or --group, to say whose jobs the files are")
	case f.prune:
		query.Set("prune", "true")
	case len(query) > 0:
		return errors.New("--app and --group go with --prune")
	}
	query.Set("dryRun", fmt.Sprint(f.dryRun))

	// Up to 200,000 jobs are in memory at once. By default Go lets the heap grow to twice
	// what is in use, so have it collect garbage sooner.
	defer debug.SetGCPercent(debug.SetGCPercent(20))
	var set jobfile.Set
	for _, name := range f.files {
		if err := settings.ReadInput(cmd, name, set.Read); err != nil {
			return fmt.Errorf("nothing was changed:\n%w", err)
		}
	}
	var reply struct{ Changes []change }
	err := client.call(cmd.Context(), http.MethodPost, "/jobs?"+query.Encode(), set.Take(), &reply)
	if refused, ok := errors.AsType[*apiError](err); ok && len(refused.Fields) > 0 {
		return fmt.Errorf("nothing was changed:\n%w", set.Locate(refused.Fields))
	}
	if err != nil {
		return err
	}
	f.printChanges(cmd, reply.Changes)
	printWarnings(cmd, reply.Changes)
	return nil
}

// change is what apply did to a job or a calendar. Warning says why the job cannot run now, if it cannot.
type change struct {
	jobs.Change
	Warning string
}

func (f applyFlags) printChanges(cmd *cobra.Command, changes []change) {
	count := map[jobs.Action]int{}
	for _, change := range changes {
		count[change.Action]++
		switch {
		case change.Action == jobs.Unchanged:
		case change.Calendar != "":
			cmd.Println(change.Action, "calendar", cell(change.Calendar))
		default:
			cmd.Println(change.Action, cell(change.Job))
		}
	}
	cmd.Printf("%d created, %d updated, %d unchanged", count[jobs.Created], count[jobs.Updated], count[jobs.Unchanged])
	if f.prune {
		cmd.Printf(", %d deleted", count[jobs.Deleted])
	}
	if f.dryRun {
		cmd.Print(" (dry run: nothing was stored)")
	}
	cmd.Println()
}

// printWarnings prints each distinct warning once, with the first job that has it.
func printWarnings(cmd *cobra.Command, changes []change) {
	const most = 10
	seen := map[string]bool{}
	for _, change := range changes {
		if change.Warning == "" || seen[change.Warning] {
			continue
		}
		seen[change.Warning] = true
		if len(seen) <= most {
			warn(cmd, change.Job, change.Warning)
		}
	}
	if len(seen) > most {
		cmd.PrintErrf("and %d more warnings\n", len(seen)-most)
	}
}
