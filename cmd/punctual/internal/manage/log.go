package manage

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/internal/terminal"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
)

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
				return nil
			}
			var unread []error // one worker that is gone must not hide the logs of the other attempts
			for _, attempt := range list.Attempts {
				if len(list.Attempts) > 1 {
					cmd.PrintErrf("== attempt %d, shard %d of %d\n", attempt.Number, attempt.Shard+1, attempt.Shards)
				}
				unread = append(unread, client.printLog(cmd, fmt.Sprintf("%s/log?attempt=%d", path, attempt.ID)))
			}
			client.noteLaterAttempts(cmd, path, list.Attempts[len(list.Attempts)-1].Number)
			return errors.Join(unread...)
		},
	}
}

// noteLaterAttempts says so if the logs that were printed are not all of the run's.
func (c *apiClient) noteLaterAttempts(cmd *cobra.Command, path string, lastPrinted int) {
	var run jobs.Run
	err := c.call(cmd.Context(), http.MethodGet, path, nil, &run)
	if err == nil && (run.State.Open() || run.Attempt > lastPrinted) {
		cmd.PrintErrf("The run went on, and is now %s. Give this command again for its later attempts.\n", run.State)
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
			if from > 1 {
				cmd.PrintErrln("It may repeat some of the lines above, or skip some.")
			}
		}
		for _, line := range page.Lines {
			cmd.Println(strings.Map(harmless, terminal.Line(line)))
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

// harmless replaces control characters, so that a log cannot act on the terminal.
func harmless(r rune) rune {
	if r != '\t' && unicode.IsControl(r) {
		return unicode.ReplacementChar
	}
	return r
}
