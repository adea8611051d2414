package worker

import (
	"errors"
	"log/slog"
	"os/exec"
	"os/user"
	"strconv"
	"time"
)

// defaultShell is not cmd.exe, which would run the text of %PUNCTUAL_PARAMS% as code.
const defaultShell = "powershell"

// group is a command and every process that it starts.
type group struct{ cmd *exec.Cmd }

func startGroup(cmd *exec.Cmd, _ *slog.Logger) (*group, error) { return &group{cmd}, cmd.Start() }

func (*group) release() {}

// end kills the processes at once: Windows has no signal that asks them to end.
func (g *group) end(time.Duration) {
	// While the handle is open, the number cannot pass to another process.
	_ = g.cmd.Process.WithHandle(func(uintptr) {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(g.cmd.Process.Pid)).Run()
	})
	_ = g.cmd.Process.Kill()
}

func runAs(*exec.Cmd, *user.User) error {
	return errors.New("user is not supported on Windows: run the worker as that user")
}
