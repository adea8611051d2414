package worker

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/jobs/xxl"
)

const (
	// grace is the time from asking a command to end to killing it. With linger,
	// it stays under the 5 s after which package xxl reports a run as stuck.
	grace = 3 * time.Second
	// linger is how long a run waits for the output of programs that its command
	// left in the background.
	linger = time.Second
)

// runCommand succeeds if the command exits with status 0.
func runCommand(ctx context.Context, handler workerfile.Handler, folder string, run xxl.Run) error {
	cmd, err := prepare(handler, folder, run)
	if err != nil {
		return err
	}
	// One pipe for both streams keeps their lines in order.
	pipe, pipeEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	printed := &output{print: run.Print}
	copied := make(chan struct{})
	// This may outlive the run: closing the pipe would kill a background program
	// at its next write.
	go func() {
		defer close(copied)
		defer pipe.Close()
		_ = printed.copyFrom(pipe)
	}()
	cmd.Stdout = pipeEnd
	cmd.Stderr = pipeEnd
	if handler.Stdin != "" {
		cmd.Stdin = strings.NewReader(handler.Stdin)
		cmd.WaitDelay = linger
	}
	group, err := startGroup(cmd, run.Log)
	_ = pipeEnd.Close()
	if err != nil {
		return err
	}
	defer group.release()

	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err = <-exited:
	case <-ctx.Done():
		group.end(grace)
		err = <-exited
	}
	select {
	case <-copied:
	case <-time.After(linger):
	}
	if ctx.Err() != nil {
		group.end(0) // whatever ended the run came while it lingered
		return context.Cause(ctx)
	}
	if cmd.ProcessState == nil || !cmd.ProcessState.Success() {
		return printed.explain(err)
	}
	run.SetMessage(printed.summary())
	return nil
}
