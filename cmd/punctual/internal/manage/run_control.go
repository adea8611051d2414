package manage

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"
)

func newRerunCommand(client *apiClient) *cobra.Command {
	start := starter{client: client}
	choice := runChoice{client: client}
	cmd := &cobra.Command{
		Use:   "rerun [RUN]",
		Short: "Do a run again, or all the ended runs that the filters choose",
		Long: `Do a run again with its planned time, or all the ended runs that the filters choose.

A run is rerun only once, so the same command again repeats nothing that it has
done. Given the number of a run that waits to retry, it starts the next attempt now.`,
		Example: "  punctual jobs rerun --job webhook --tenant acme --state failed --ended-within 1d --dry-run",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, query, err := choice.read(cmd, args)
			switch {
			case err != nil:
				return err
			case path != "":
				return start.post(cmd, path+"/rerun", nil)
			case !query.Has("state"): // without it, runs that succeeded would be done twice
				return errors.New("give the number of a run, or say which runs with --state, such as --state failed")
			case start.wait:
				return errors.New("--wait is for one run: give its number")
			}
			return choice.changeAll(cmd, query, "rerun", "reran")
		},
	}
	start.addTo(cmd)
	choice.addTo(cmd)
	choice.filter.addEndTo(cmd.Flags())
	return cmd
}

func newCancelCommand(client *apiClient) *cobra.Command {
	choice := runChoice{client: client}
	cmd := &cobra.Command{
		Use:   "cancel [RUN]",
		Short: "Cancel a run, or all the open runs that the filters choose",
		Long: `Cancel a run, or all the open runs that the filters choose.

A run that waits ends at once, and one that is under way is asked to stop.
A request that has not started is no run yet: use withdraw for that.`,
		Example: "  punctual jobs cancel --job webhook --tenant acme --state retrying --dry-run",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, query, err := choice.read(cmd, args)
			switch {
			case err != nil:
				return err
			case path == "" && len(query) == 0:
				return errors.New("give the number of a run, choose runs with a filter such as --job, or give --all")
			case path == "":
				return choice.changeAll(cmd, query, "cancel", "canceled")
			}
			if err := client.call(cmd.Context(), http.MethodPost, path+"/cancel", nil, nil); err != nil {
				return err
			}
			cmd.Println("canceling run", args[0])
			return nil
		},
	}
	choice.addTo(cmd)
	cmd.Flags().BoolVar(&choice.all, "all", false, "every open run")
	return cmd
}

// A runChoice says what rerun or cancel acts on: one run by its number, or all that match a filter.
type runChoice struct {
	client      *apiClient
	filter      runFilter
	all, dryRun bool
}

func (c *runChoice) addTo(cmd *cobra.Command) {
	c.filter.addTo(cmd.Flags())
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "count the runs that the filters choose, but change none")
}

// read returns the API's path of the run that args names. With no args, it returns the
// filters as a query instead.
func (c *runChoice) read(cmd *cobra.Command, args []string) (path string, query url.Values, err error) {
	if err := c.filter.refuseBlanks(cmd.Flags()); err != nil {
		return "", nil, err
	}
	if query, err = c.filter.query(); err != nil {
		return "", nil, err
	}
	if c.all {
		query.Set("all", "true")
	}
	switch {
	case len(args) == 0:
		return "", query, nil
	case len(query) > 0:
		return "", nil, errors.New("give the number of a run or filters, not both; --job chooses the runs of one job")
	case c.dryRun:
		return "", nil, errors.New("--dry-run goes with filters, not with the number of a run")
	}
	path, err = runPath(args[0])
	return path, nil, err
}

// changeAll has the center rerun or cancel the runs of query, and prints how many those were.
func (c *runChoice) changeAll(cmd *cobra.Command, query url.Values, verb, pastTense string) error {
	query.Set("dryRun", fmt.Sprint(c.dryRun))
	var reply struct{ Count int }
	if err := c.client.call(cmd.Context(), http.MethodPost, "/batch/"+verb+"?"+query.Encode(), nil, &reply); err != nil {
		return err
	}
	if reply.Count == 0 {
		c.filter.warnOfUnknownNames(cmd, c.client)
	}
	done, noun := pastTense, "runs"
	if c.dryRun {
		done = "would " + verb
	}
	if reply.Count == 1 {
		noun = "run"
	}
	cmd.Println(done, reply.Count, noun)
	return nil
}
