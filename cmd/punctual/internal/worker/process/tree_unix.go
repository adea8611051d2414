//go:build unix

package process

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Tree is a running command and the processes that it has started.
type Tree struct {
	family     family
	supervisor *exec.Cmd
	orders     io.WriteCloser // the supervisor's standard input
	reports    *gob.Decoder   // its standard output
	output     *os.File
	log        *slog.Logger
}

// Start starts a command. The caller must call [Tree.Release] in the end.
func Start(command Command, log *slog.Logger) (*Tree, error) {
	t := &Tree{log: log}
	if err := t.startSupervisor(); err != nil {
		return nil, fmt.Errorf("starting the command's supervisor: %w", err)
	}
	// The command travels through a pipe, and not as the supervisor's own arguments
	// and variables. The supervisor may run as root, and must not obey a variable
	// such as LD_PRELOAD from another user's crontab.
	var started startReport
	err := gob.NewEncoder(t.orders).Encode(command)
	if err == nil {
		err = t.reports.Decode(&started)
	}
	if err != nil {
		t.Release()
		return nil, fmt.Errorf("the command's supervisor does not answer: %w", err)
	}
	if started.Failure != "" {
		t.Release()
		return nil, errors.New(started.Failure)
	}
	t.family = family{supervisor: t.supervisor.Process.Pid, command: started.PID}
	return t, nil
}

func (t *Tree) startSupervisor() error {
	program, err := ownProgram()
	if err != nil {
		return err
	}
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer outputEnd.Close()
	t.output = output
	t.supervisor = &exec.Cmd{
		Path:       program,
		Args:       []string{supervisorName},
		Env:        []string{},
		Dir:        "/",
		ExtraFiles: []*os.File{outputEnd},
		// A new session has no terminal. So Ctrl-C reaches only the worker, and a
		// command that asks for a password fails instead of hanging.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	orders, ordersErr := t.supervisor.StdinPipe()
	reports, reportsErr := t.supervisor.StdoutPipe()
	if err = cmp.Or(ordersErr, reportsErr); err == nil {
		err = t.supervisor.Start()
	}
	if err != nil {
		return errors.Join(err, output.Close())
	}
	t.orders = orders
	t.reports = gob.NewDecoder(reports)
	return nil
}

// Output is what the processes write to standard output and standard error.
func (t *Tree) Output() io.Reader { return t.output }

// Wait waits for the command itself. Processes that it started may go on.
func (t *Tree) Wait() Exit {
	var exit Exit
	if err := t.reports.Decode(&exit); err != nil {
		// Nobody can tell how the command ends now, so it must not run on beside a retry.
		t.End(0)
		return Exit{Status: NoStatus, Text: "the command's supervisor was killed"}
	}
	return exit
}

// End sends SIGTERM to every process, and SIGKILL to those that are left after
// grace. It returns when all have ended.
func (t *Tree) End(grace time.Duration) { t.family.end(grace, t.log) }

// Release lets the processes that are left go on, whatever becomes of the worker.
// Their further output is thrown away.
func (t *Tree) Release() {
	_, _ = t.orders.Write([]byte{releaseOrder}) // this fails only if the supervisor has ended
	_ = t.orders.Close()
	_ = t.output.Close()
	go func() { _ = t.supervisor.Wait() }() // it stays for as long as those processes do
}
