package manage

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
)

func newRunsCommand(client *apiClient) *cobra.Command {
	var (
		states, apps []string
		limit        int
		asJSON       bool
	)
	cmd := &cobra.Command{
		Use:     "runs [NAME]",
		Short:   "List the latest runs, of one job or of all",
		Example: "  punctual jobs runs nightly --state failed",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, job []string) error {
			query := url.Values{"job": job, "app": apps, "state": states, "limit": {fmt.Sprint(limit)}}
			var page jobs.RunPage
			if err := client.call(cmd.Context(), http.MethodGet, "/runs?"+query.Encode(), nil, &page); err != nil {
				return err
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), page, "  ")
			}
			if len(page.Runs) == 0 {
				cmd.PrintErrln("No runs.")
				return nil
			}
			rows := [][]string{{"RUN", "JOB", "PLANNED", "STATE", "MESSAGE"}}
			for _, run := range page.Runs {
				rows = append(rows, []string{fmt.Sprint(run.ID), run.Job, stamp(run.Planned), string(run.State), fmt.Sprintf("%.200s", run.Message)})
			}
			return writeTable(cmd.OutOrStdout(), rows)
		},
	}
	cmd.Flags().StringArrayVar(&states, "state", nil, "only runs in this `state`, such as failed; may be repeated")
	cmd.Flags().StringArrayVar(&apps, "app", nil, "only the runs of this `app`; may be repeated")
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, fmt.Sprintf("how many runs to list, up to %d", jobs.MaxPage))
	cmd.Flags().BoolVar(&asJSON, "json", false, "print all fields, as JSON")
	return cmd
}

func newLogCommand(client *apiClient) *cobra.Command {
	return &cobra.Command{
		Use:   "log RUN",
		Short: "Print the log of each attempt of a run, and follow one that is under way",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := runPath(args[0])
			if err != nil {
				return err
			}
			var list struct{ Attempts []jobs.Attempt }
			if err := client.call(cmd.Context(), http.MethodGet, path+"/attempts", nil, &list); err != nil {
				return err
			}
			if len(list.Attempts) == 0 {
				cmd.PrintErrln("The run has not started.")
			}
			var unread []error // one worker that is gone must not hide the logs of the other attempts
			for _, attempt := range list.Attempts {
				if len(list.Attempts) > 1 {
					cmd.PrintErrf("== attempt %d, shard %d of %d\n", attempt.Number, attempt.Shard+1, attempt.Shards)
				}
				unread = append(unread, client.printLog(cmd, fmt.Sprintf("%s/log?attempt=%d", path, attempt.ID)))
			}
			return errors.Join(unread...)
		},
	}
}

func (c *apiClient) printLog(cmd *cobra.Command, path string) error {
	for from := 1; ; {
		var page center.LogPage
		if err := c.call(cmd.Context(), http.MethodGet, fmt.Sprintf("%s&from=%d", path, from), nil, &page); err != nil {
			return err
		}
		if page.EndOnly {
			cmd.PrintErrln("The worker is gone or no longer has the log. This is only its end, which was stored with the run.")
		}
		for _, line := range page.Lines {
			cmd.Println(strings.Map(harmless, line))
		}
		if page.Done {
			return nil
		}
		from = page.Next
		if len(page.Lines) == 0 {
			select {
			case <-cmd.Context().Done():
				return nil
			case <-time.After(500 * time.Millisecond):
			}
		}
	}
}

// harmless keeps a worker's text from steering the terminal.
func harmless(r rune) rune {
	if r != '\t' && unicode.IsControl(r) {
		return unicode.ReplacementChar
	}
	return r
}
