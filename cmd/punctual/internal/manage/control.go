package manage

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/cmd/punctual/internal/imports/xxljob"
	"github.com/punctual/punctual/jobs"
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
			var paused []jobs.JobInfo
			if verb == "resume" {
				var err error
				if paused, err = client.listJobs(cmd.Context(), url.Values{"group": {xxljob.LiveGroup}, "paused": {"true"}}); err != nil {
					return err
				}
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
			warnOfAppsLeftBehind(cmd, paused, changed.Names)
			return nil
		},
	}
	filter.addTo(cmd.Flags())
	cmd.Flags().BoolVar(&all, "all", false, "every job")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say which jobs would change, but change none")
	return cmd
}

// warnOfAppsLeftBehind warns if a resume has moved only some of the apps that must leave
// xxl-job together. Paused is the imported jobs that were paused before the resume.
func warnOfAppsLeftBehind(cmd *cobra.Command, paused []jobs.JobInfo, resumed []string) {
	isResumed := map[string]bool{}
	for _, name := range resumed {
		isResumed[name] = true
	}
	var definitions []jobs.Job
	hasMoved := map[string]bool{}
	for _, job := range paused {
		definitions = append(definitions, job.Job)
		hasMoved[job.App] = hasMoved[job.App] || isResumed[job.Name]
	}
	for _, linked := range xxljob.FindLinkedApps(definitions) {
		behind := slices.DeleteFunc(slices.Clone(linked), func(app string) bool { return hasMoved[app] })
		if len(behind) > 0 && len(behind) < len(linked) {
			cmd.PrintErrf("Warning: the apps %s must move together, since a job of one starts a child in another. Still paused: %s. Move them too, and run: %s\n",
				cell(linked.String()), cell(behind.String()), cell(linked.ResumeCommand()))
		}
	}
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
