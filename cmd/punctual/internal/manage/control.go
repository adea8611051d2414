package manage

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"
)

// newControlCommand makes pause, resume or delete.
func newControlCommand(client *apiClient, verb, short string) *cobra.Command {
	var (
		filter      jobFilter
		all, dryRun bool
	)
	cmd := &cobra.Command{
		Use:     verb + " [NAME...]",
		Short:   short,
		Long:    short + ": those named, or those that the filters choose. If one is refused, none is changed.",
		Example: fmt.Sprintf("  punctual jobs %s nightly mail\n  punctual jobs %[1]s --app billing --dry-run", verb),
		RunE: func(cmd *cobra.Command, names []string) error {
			query := filter.query()
			if all {
				query.Set("all", "true")
			}
			if err := cmp.Or(filter.refuseBlanks(cmd.Flags()), oneWayToChoose(len(names) > 0, len(query) > 0)); err != nil {
				return err
			}
			query.Set("dryRun", fmt.Sprint(dryRun))
			type selection struct {
				Names []string `json:"names,omitempty"`
			}
			changed := selection{} // stays empty after a change by name, which has no reply
			if err := client.call(cmd.Context(), http.MethodPost, "/batch/"+verb+"?"+query.Encode(), selection{names}, &changed); err != nil {
				return err
			}
			done := verb + "d"
			switch {
			case dryRun:
				done = "would " + verb
			case len(names) > 0:
				changed.Names = names
			}
			for _, name := range changed.Names {
				cmd.Println(done, cell(name))
			}
			if len(changed.Names) == 0 {
				cmd.PrintErrf("No job to %s.\n", verb)
			}
			return nil
		},
	}
	filter.addTo(cmd.Flags())
	cmd.Flags().BoolVar(&all, "all", false, "every job")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say which jobs would change, but change none")
	return cmd
}

func oneWayToChoose(byName, byFilter bool) error {
	switch {
	case byName && byFilter:
		return errors.New("give names or filters, not both")
	case !byName && !byFilter:
		return errors.New("name the jobs, choose them with a filter such as --app, or give --all")
	}
	return nil
}
