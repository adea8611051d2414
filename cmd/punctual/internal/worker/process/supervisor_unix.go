//go:build unix

package process

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// The worker and a supervisor talk in this order:
//
//	worker, on standard input:        the Command
//	supervisor, on standard output:   a startReport, and later the command's Exit
//	supervisor, on outputDescriptor:  the command's output
//	worker, on standard input:        releaseOrder
//
// If standard input ends before releaseOrder, the worker has died.
const (
	supervisorName   = "punctual-supervisor"
	outputDescriptor = 3
	releaseOrder     = '\n'
)

type startReport struct {
	PID     int
	Failure string // why the command did not start
}

// The program becomes a supervisor here and not in main, so that every program
// that calls Start can be one, test programs included.
func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		supervise()
		os.Exit(0)
	}
}

// supervise runs one command. It returns when the last process that the command
// started has ended.
func supervise() {
	// These signals are caught and not ignored, because the command would inherit the ignoring.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	syscall.CloseOnExec(outputDescriptor)
	adoptOrphans()

	orders := bufio.NewReader(os.Stdin)
	var command Command
	if gob.NewDecoder(orders).Decode(&command) != nil {
		return
	}
	// A report fails only if the worker has died, which the end of the orders shows too.
	reports := gob.NewEncoder(os.Stdout)
	pid, output, err := launch(command)
	if err != nil {
		_ = reports.Encode(startReport{Failure: err.Error()})
		return
	}
	_ = reports.Encode(startReport{PID: pid})

	var duties sync.WaitGroup
	duties.Go(func() { relay(output, os.NewFile(outputDescriptor, "output")) })
	duties.Go(func() { reap(pid, func(exit Exit) { _ = reports.Encode(exit) }) })
	if _, err := orders.ReadByte(); err != nil {
		// The center will start another attempt, which must not run beside this one.
		family{supervisor: os.Getpid(), command: pid}.end(0, slog.New(slog.DiscardHandler))
	}
	duties.Wait()
}

// launch starts the command. Its standard output and standard error are one pipe,
// which keeps their lines in order.
func launch(command Command) (pid int, output *os.File, err error) {
	output, stdout, err := pipeOf(command.As)
	if err != nil {
		return 0, nil, err
	}
	defer stdout.Close()
	stdin, err := inputOf(command)
	if err != nil {
		return 0, nil, err
	}
	defer stdin.Close()

	// In a process group of its own, a script's "kill 0" does not reach the supervisor.
	system := &syscall.SysProcAttr{Setpgid: true, Credential: command.As.credential()}
	started, err := os.StartProcess(command.Path, command.Args, &os.ProcAttr{
		Dir: command.Dir, Env: command.Env, Files: []*os.File{stdin, stdout, stdout}, Sys: system,
	})
	if err != nil {
		return 0, nil, err
	}
	return started.Pid, output, nil
}

func inputOf(command Command) (*os.File, error) {
	if command.Stdin == "" {
		return os.Open(os.DevNull)
	}
	stdin, feed, err := pipeOf(command.As)
	if err != nil {
		return nil, err
	}
	go func() {
		defer feed.Close()
		_, _ = feed.WriteString(command.Stdin) // the command need not read it
	}()
	return stdin, nil
}

// pipeOf makes a pipe that belongs to the command's user. Linux checks the owner
// when a script opens the pipe again by name, as in "echo x > /dev/stderr".
func pipeOf(owner *Identity) (readEnd, writeEnd *os.File, err error) {
	readEnd, writeEnd, err = os.Pipe()
	if err == nil && owner != nil {
		_ = writeEnd.Chown(int(owner.User), int(owner.Group)) // on other systems a pipe has no owner
	}
	return readEnd, writeEnd, err
}

// relay passes output to the worker for as long as the worker takes it. After that
// it still reads, because a process dies of SIGPIPE if it writes with no reader.
func relay(output io.Reader, worker io.WriteCloser) {
	_, _ = io.Copy(worker, output)
	_ = worker.Close()
	_, _ = io.Copy(io.Discard, output)
}

// reap waits for the command and for every adopted orphan, so that none stays a zombie.
func reap(command int, report func(Exit)) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil: // no child is left
			return
		case pid == command:
			report(exitOf(status))
			command = 0 // a later orphan may get the same number
		}
	}
}

func exitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Status: NoStatus, Text: "signal: " + status.Signal().String()}
	}
	return Exit{Status: status.ExitStatus(), Text: fmt.Sprint("exit status ", status.ExitStatus())}
}
