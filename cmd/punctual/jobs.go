package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/text/width"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

func newJobsCommand() *cobra.Command {
	client := new(apiClient)
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "Manage the jobs of a running center",
		Long: `Manage the jobs of a running center, through its JSON API.

PUNCTUAL_ADMIN_TOKEN holds the center's admin token.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&client.server, "server", defaultServer, "the center's `URL`")
	settings.Share(cmd.PersistentFlags())
	cmd.AddCommand(
		newListCommand(client),
		newApplyCommand(client),
		newExportCommand(client),
		newRunCommand(client),
		newBatchCommand(client, "pause", "Stop jobs' triggers from firing"),
		newBatchCommand(client, "resume", "Let paused jobs fire again, from their next time"),
		newBatchCommand(client, "delete", "Delete jobs, and keep their history"),
	)
	return cmd
}

// jobFilter is the flags by which list and export choose jobs.
type jobFilter struct {
	search, group   string
	apps            []string
	paused, failing bool
}

func (f *jobFilter) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.search, "search", "", "only jobs with this `text` in their name, group, handler, app or description")
	flags.StringVar(&f.group, "group", "", "only the jobs of this `group`")
	flags.StringArrayVar(&f.apps, "app", nil, "only the jobs of this `app`; may be repeated")
	flags.BoolVar(&f.paused, "paused", false, "only paused jobs")
	flags.BoolVar(&f.failing, "failing", false, "only jobs that have failed since their last success")
}

func (f *jobFilter) query() url.Values {
	query := url.Values{"search": {f.search}, "group": {f.group}, "app": f.apps, "failing": {fmt.Sprint(f.failing)}}
	if f.paused {
		query.Set("paused", "true")
	}
	return query
}

func newListCommand(client *apiClient) *cobra.Command {
	var (
		filter jobFilter
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List jobs, with their status and next time",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := client.listJobs(cmd.Context(), filter.query())
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), jobs.JobPage{Jobs: list}, "  ")
			}
			if len(list) == 0 {
				cmd.PrintErrln("No jobs.")
				return nil
			}
			return writeJobTable(cmd.OutOrStdout(), list)
		},
	}
	filter.addTo(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print all fields, as JSON")
	return cmd
}

func writeJobTable(w io.Writer, list []jobs.JobInfo) error {
	rows := [][]string{{"NAME", "APP", "HANDLER", "STATUS", "NEXT", "SCHEDULE"}}
	for _, job := range list {
		next := "-"
		if !job.Next.IsZero() {
			next = job.Next.UTC().Format(time.RFC3339)
		}
		rows = append(rows, []string{cell(job.Name), cell(job.App), cell(job.Handler), console.Status(job), next, cell(scheduleOf(job.Triggers))})
	}
	// text/tabwriter would count a Chinese character as one column.
	widths := make([]int, len(rows[0])-1)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], columns(row[i]))
		}
	}
	table := bufio.NewWriter(w)
	for _, row := range rows {
		for i, width := range widths {
			_, _ = table.WriteString(row[i] + strings.Repeat(" ", width-columns(row[i])+2))
		}
		_, _ = table.WriteString(row[len(widths)] + "\n")
	}
	return table.Flush()
}

// columns is the width of text on a terminal.
func columns(text string) (n int) {
	for _, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
		n++
	}
	return n
}

// cell keeps text from moving the terminal's cursor, or the table's columns.
func cell(text string) string {
	if text == "" {
		return "-"
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

func scheduleOf(triggers []jobs.Trigger) string {
	if len(triggers) == 0 {
		return ""
	}
	var text string
	switch t := triggers[0]; {
	case t.Every != 0:
		text = "every " + t.Every.String()
	case t.FixedDelay != 0:
		text = t.FixedDelay.String() + " after each run"
	case !t.At.IsZero():
		text = "at " + t.At.Format(time.RFC3339)
	default:
		text = strings.TrimSpace(t.Cron + " " + t.Zone)
	}
	if len(triggers) > 1 {
		text += fmt.Sprintf(", and %d more", len(triggers)-1)
	}
	return text
}

func newRunCommand(client *apiClient) *cobra.Command {
	var (
		body = map[string]string{}
		wait bool
	)
	cmd := &cobra.Command{
		Use:   "run NAME",
		Short: "Run a job now",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var queued struct {
				jobs.Run
				Warning string
			}
			if err := client.call(cmd.Context(), http.MethodPost, "/jobs/"+url.PathEscape(args[0])+"/run", body, &queued); err != nil {
				return err
			}
			cmd.Printf("run %d of %s is %s\n", queued.ID, cell(queued.Job), queued.State)
			if queued.Warning != "" {
				warn(cmd, queued.Job, queued.Warning)
			}
			if !wait {
				return nil
			}
			run, err := client.waitForRun(cmd.Context(), queued.Run)
			if err != nil {
				return err
			}
			outcome := fmt.Sprintf("run %d %s", run.ID, run.State)
			if run.Message != "" {
				outcome += ": " + cell(run.Message)
			}
			if run.State != jobs.Succeeded {
				return errors.New(outcome)
			}
			cmd.Println(outcome)
			return nil
		},
	}
	cmd.Flags().Func("params", "the `text` of this run's parameters, in place of the job's", func(text string) error {
		body["params"] = text
		return nil
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the run to end, and fail unless it succeeds")
	return cmd
}

func warn(cmd *cobra.Command, job, warning string) {
	cmd.PrintErrf("warning: %s: %s\n", cell(job), cell(warning))
}

func newBatchCommand(client *apiClient, name, short string) *cobra.Command {
	return &cobra.Command{
		Use:   name + " NAME...",
		Short: short,
		Long:  short + ". If any name is refused, no job is changed.",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			if err := client.call(cmd.Context(), http.MethodPost, "/batch/"+name, map[string][]string{"names": names}, nil); err != nil {
				return err
			}
			for _, job := range names {
				cmd.Println(name+"d", cell(job))
			}
			return nil
		},
	}
}
