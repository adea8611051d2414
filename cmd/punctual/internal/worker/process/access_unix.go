//go:build unix

package process

import (
	"errors"
	"os/exec"
	"syscall"
)

// CheckAccess fails if the command's user may not enter its folder or start its program.
// It does not start that program. It asks a shell that runs as the user, because the
// answer depends on every folder above, and on access lists too.
func CheckAccess(command Command) error {
	if command.As == nil {
		return nil
	}
	shell := exec.Command("/bin/sh", "-c", `test -x "$0"`, command.Path)
	shell.Dir = command.Dir
	shell.Env = []string{}
	shell.SysProcAttr = &syscall.SysProcAttr{Credential: command.As.credential()}
	err := shell.Run()
	if _, refused := errors.AsType[*exec.ExitError](err); refused {
		return errors.New("may not start " + command.Path)
	}
	if errors.Is(err, syscall.EACCES) {
		return errors.New("may not enter the folder " + command.Dir)
	}
	return nil // the system has no shell to ask, so only a run can tell
}

// credential is nil for the nil Identity, which stands for the worker's own.
func (id *Identity) credential() *syscall.Credential {
	if id == nil {
		return nil
	}
	return &syscall.Credential{Uid: id.User, Gid: id.Group, Groups: id.Groups}
}
