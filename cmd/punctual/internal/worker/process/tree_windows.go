package process

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Tree is a running command and the processes that it has started.
type Tree struct {
	cmd    *exec.Cmd
	output *os.File
	exited chan struct{}
}

// Start starts a command. The caller must call [Tree.Release] in the end.
func Start(command Command, _ *slog.Logger) (*Tree, error) {
	// One pipe for standard output and standard error keeps their lines in order.
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer outputEnd.Close()
	cmd := &exec.Cmd{Path: command.Path, Args: command.Args, Env: command.Env, Dir: command.Dir, Stdout: outputEnd, Stderr: outputEnd}
	if command.Stdin != "" {
		cmd.Stdin = strings.NewReader(command.Stdin)
		cmd.WaitDelay = time.Second // a background program may hold the input open, and never read it
	}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, output.Close())
	}
	t := &Tree{cmd: cmd, output: output, exited: make(chan struct{})}
	go func() {
		defer close(t.exited)
		_ = cmd.Wait() // ProcessState tells how it ended
	}()
	return t, nil
}

// Output is what the processes write to standard output and standard error.
func (t *Tree) Output() io.Reader { return t.output }

// Wait waits for the command itself. Processes that it started may go on.
func (t *Tree) Wait() Exit {
	<-t.exited
	return Exit{Status: t.cmd.ProcessState.ExitCode(), Text: t.cmd.ProcessState.String()}
}

// End kills the processes at once: Windows has no signal that asks them to end.
func (t *Tree) End(time.Duration) {
	// While the handle is open, the command's number cannot pass to another process.
	_ = t.cmd.Process.WithHandle(func(uintptr) {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(t.cmd.Process.Pid)).Run()
	})
	_ = t.cmd.Process.Kill()
	<-t.exited
}

// Release lets the processes that are left go on. The pipe stays open until they
// have closed it, so that their writes do not fail.
func (t *Tree) Release() {
	go func() {
		_, _ = io.Copy(io.Discard, t.output)
		_ = t.output.Close()
	}()
}
