package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/cmd/punctual/internal/worker/process"
	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/jobs/xxl"
)

const (
	// grace is the time from asking a command to end to killing it. Added to
	// outputWait, it stays under the 5 s after which package xxl reports a run as stuck.
	grace = 3 * time.Second
	// outputWait is how long an attempt waits for the end of the output once its
	// command has exited. A program in the background can keep the output open for ever.
	outputWait = time.Second
)

// runCommand runs one attempt of a handler's command. folder is the folder that the worker
// file is in.
func runCommand(ctx context.Context, handler workerfile.Handler, folder string, run xxl.Run) error {
	command, err := prepare(handler, folder, run)
	if err != nil {
		return err
	}
	tree, err := process.Start(command, run.Log)
	if err != nil {
		// The system's error names the program even if the folder is at fault.
		return cmp.Or(checkAccess(handler, command), err)
	}
	defer tree.Release()

	printed := &output{print: run.Print}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_ = printed.copyFrom(tree.Output())
	}()
	awaitOutput := func(giveUp <-chan struct{}) {
		select {
		case <-copied:
		case <-giveUp:
		case <-time.After(outputWait):
		}
		printed.flush()
	}
	exited := make(chan process.Exit, 1)
	go func() { exited <- tree.Wait() }()

	select {
	case exit := <-exited:
		awaitOutput(ctx.Done())
		if ctx.Err() == nil {
			return outcomeOf(exit, handler.SuccessStatuses, printed, run)
		}
		tree.End(grace) // the attempt counts as stopped, so what it left in the background ends too
	case <-ctx.Done():
		tree.End(grace)
		<-exited
	}
	awaitOutput(nil)
	return context.Cause(ctx)
}

func outcomeOf(exit process.Exit, successStatuses []int, printed *output, run xxl.Run) error {
	succeeded := exit.Status == 0
	failure := errors.New(exit.Text)
	if len(successStatuses) > 0 && exit.Status != process.NoStatus {
		succeeded = slices.Contains(successStatuses, exit.Status)
		failure = fmt.Errorf("%s, which is not in successStatuses", exit.Text)
	}
	if !succeeded {
		return printed.explain(failure)
	}
	run.SetMessage(printed.summary())
	return nil
}
