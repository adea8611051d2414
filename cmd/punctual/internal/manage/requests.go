package manage

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

// request is a [jobs.Request] without its Job, which the API takes from the call's path.
type request struct {
	Params    string    `json:"params,omitempty"`
	At        time.Time `json:"at,omitzero"`
	Key       string    `json:"key,omitempty"`
	KeepFirst bool      `json:"keepFirst,omitempty"`
	Tenant    string    `json:"tenant,omitempty"`
}

type requestList struct {
	Requests []request `json:"requests"`
}

type enqueueFlags struct {
	one            request
	at, zone, file string
	in             time.Duration
}

func newEnqueueCommand(client *apiClient) *cobra.Command {
	var f enqueueFlags
	cmd := &cobra.Command{
		Use:   "enqueue NAME",
		Short: "Ask for one piece of a job's work, now or later",
		Long: `Ask for one piece of a job's work, now or later, or for all those in a file.

A request with the key of one that waits replaces its time and parameters.
With --keep-first, the one that waits is kept and the new one is dropped.`,
		Example: `  punctual jobs enqueue remind --key user-42 --params 42 --in 3d
  punctual jobs enqueue digest --tenant acme --key acme --keep-first --in 2m
  echo 'requests: [{key: a, params: "1"}, {key: b, at: 2027-06-01T09:00Z}]' | punctual jobs enqueue remind -f -`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			list, err := f.requests(cmd)
			if err != nil {
				return err
			}
			if err := client.call(cmd.Context(), http.MethodPost, jobPath(args[0], "/requests"), list, nil); err != nil {
				return err
			}
			cmd.Printf("enqueued %d for %s\n", len(list.Requests), cell(args[0]))
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.one.Params, "params", "", "the `text` of its parameters (default: the job's)")
	flags.StringVar(&f.one.Key, "key", "", "a `name` by which to replace or withdraw it")
	flags.BoolVar(&f.one.KeepFirst, "keep-first", false, "if a request with this key waits, keep that one and drop this")
	flags.StringVar(&f.one.Tenant, "tenant", "", "the `tenant` whose work it is")
	flags.StringVar(&f.at, "at", "", "not before this `time`, such as 2027-03-13T09:00Z (default: now)")
	flags.StringVar(&f.zone, "zone", "", "the `zone` of an --at that has no offset")
	settings.DurationVar(flags, &f.in, "in", 0, "not before this much time has passed, such as 10m or 3d")
	flags.StringVarP(&f.file, "file", "f", "", "a YAML or JSON `file` with a list of requests, or - for standard input")
	return cmd
}

func (f enqueueFlags) requests(cmd *cobra.Command) (list requestList, err error) {
	switch {
	case f.file != "" && (f.one != request{} || f.at != "" || f.in != 0):
		return list, errors.New("with --file, each request has its own params, at, key, keepFirst and tenant")
	case f.file != "":
		err = settings.ReadInput(cmd, f.file, func(name string, input io.Reader) error { return document.Read(name, input, &list) })
		return list, err
	case f.at != "" && f.in != 0:
		return list, errors.New("give --at or --in, not both")
	case f.in != 0:
		f.one.At = time.Now().Add(f.in)
	case f.at != "":
		f.one.At, err = readTime("--at", f.at, f.zone)
	}
	return requestList{[]request{f.one}}, err
}

func newRequestsCommand(client *apiClient) *cobra.Command {
	var (
		key, tenant string
		limit       int
		asJSON      bool
	)
	cmd := &cobra.Command{
		Use:   "requests NAME",
		Short: "List the requests of a job that wait",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limit < 1 {
				return errors.New("--limit must be at least 1")
			}
			query := url.Values{"key": {key}}
			if tenant != "" {
				query.Set("tenant", tenant)
			}
			all := jobs.RequestPage{Requests: []jobs.Request{}}
			for more := true; more; more = all.Next != "" && len(all.Requests) < limit {
				query.Set("after", all.Next)
				query.Set("limit", fmt.Sprint(min(limit-len(all.Requests), jobs.MaxPage)))
				var page jobs.RequestPage
				if err := client.call(cmd.Context(), http.MethodGet, jobPath(args[0], "/requests?"+query.Encode()), nil, &page); err != nil {
					return err
				}
				all.Requests = append(all.Requests, page.Requests...)
				all.Next = page.Next
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), all, "  ")
			}
			return printRequests(cmd, all)
		},
	}
	cmd.Flags().StringVar(&key, "key", "", "only those whose key starts with this `text`")
	cmd.Flags().StringVar(&tenant, "tenant", "", "only those of this `tenant`")
	cmd.Flags().IntVarP(&limit, "limit", "n", jobs.DefaultPage, "how many to list")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printRequests(cmd *cobra.Command, page jobs.RequestPage) error {
	if len(page.Requests) == 0 {
		cmd.PrintErrln("No request waits.")
		return nil
	}
	rows := [][]string{{"AT", "KEY", "TENANT", "PARAMS"}}
	for _, request := range page.Requests {
		rows = append(rows, []string{stamp(request.At), request.Key, request.Tenant, fmt.Sprintf("%.200s", request.Params)})
	}
	err := writeTable(cmd.OutOrStdout(), withoutEmpty(rows, "TENANT"))
	if page.Next != "" {
		cmd.PrintErrln("There are more: raise --limit.")
	}
	return err
}

func newWithdrawCommand(client *apiClient) *cobra.Command {
	return &cobra.Command{
		Use:   "withdraw NAME KEY...",
		Short: "Take back requests that still wait",
		Args:  cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			keys := args[1:]
			var reply struct{ Withdrawn int }
			if err := client.call(cmd.Context(), http.MethodPost, jobPath(args[0], "/withdraw"), map[string][]string{"keys": keys}, &reply); err != nil {
				return err
			}
			cmd.Printf("withdrew %d of %d\n", reply.Withdrawn, len(keys))
			return nil
		},
	}
}
