package manage

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/jobs"
)

func newRunCommand(client *apiClient) *cobra.Command {
	body := map[string]string{}
	start := starter{client: client}
	cmd := &cobra.Command{
		Use:   "run NAME",
		Short: "Run a job now",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return start.post(cmd, jobPath(args[0], "/run"), body) },
	}
	cmd.Flags().Func("params", "the `text` of this run's parameters, in place of the job's", func(text string) error {
		body["params"] = text
		return nil
	})
	start.addTo(cmd)
	return cmd
}

func runPath(id string) (string, error) {
	number, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(id), "#"), 10, 64)
	if err != nil {
		return "", fmt.Errorf(`%.40q is not the number of a run: "punctual jobs runs" lists them`, id)
	}
	return fmt.Sprint("/runs/", number), nil
}

// A starter is what run and rerun share: it asks the center to queue one run, and with
// --wait polls until that run has ended.
type starter struct {
	client *apiClient
	wait   bool
}

func (s *starter) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.wait, "wait", false, "wait for the run to end, and fail unless it succeeds")
}

func (s *starter) post(cmd *cobra.Command, path string, body any) error {
	var queued struct {
		jobs.Run
		Warning string
	}
	if err := s.client.call(cmd.Context(), http.MethodPost, path, body, &queued); err != nil {
		return err
	}
	cmd.Printf("run %d of %s is %s\n", queued.ID, cell(queued.Job), queued.State)
	if queued.Warning != "" {
		warn(cmd, queued.Job, queued.Warning)
	}
	if !s.wait {
		return nil
	}
	run, err := s.waitFor(cmd.Context(), queued.Run)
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
}

func (s *starter) waitFor(ctx context.Context, run jobs.Run) (jobs.Run, error) {
	path := fmt.Sprint("/runs/", run.ID)
	for pause := 20 * time.Millisecond; run.State.Open(); pause = min(2*pause, time.Second) {
		select {
		case <-ctx.Done():
			return run, fmt.Errorf("stopped waiting: run %d goes on", run.ID)
		case <-time.After(pause):
		}
		run = jobs.Run{}
		if err := s.client.call(ctx, http.MethodGet, path, nil, &run); err != nil {
			return run, err
		}
	}
	return run, nil
}
