package manage

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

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

// harmless replaces control characters, so that escape codes in a log cannot act on the terminal.
func harmless(r rune) rune {
	if r != '\t' && unicode.IsControl(r) {
		return unicode.ReplacementChar
	}
	return r
}
