//go:build unix

package worker

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
	"time"
)

const defaultShell = "/bin/sh"

// group is a command and every process that it starts.
type group struct {
	id      int
	release func() // leaves the processes that remain to themselves
}

func startGroup(cmd *exec.Cmd, log *slog.Logger) (*group, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	// A session is a group with no terminal, so a password prompt fails and does not hang.
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &group{id: cmd.Process.Pid, release: func() {}}
	if err := g.guard(); err != nil {
		log.Warn("this command would go on if the worker were killed", "error", err)
	}
	return g, nil
}

// guard has the group killed if the worker dies, or it would run beside the
// center's next attempt. A small shell waits for a line from the worker, and
// kills the group if its input ends without one.
func (g *group) guard() error {
	guard := exec.Command(defaultShell, "-c", `read -r _ || kill -s KILL -- "-$1"`, "punctual-guard", strconv.Itoa(g.id))
	guard.Env = []string{}
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of the reach of Ctrl-C
	line, err := guard.StdinPipe()
	if err != nil {
		return err
	}
	if err := guard.Start(); err != nil {
		return err
	}
	g.release = func() {
		_, _ = io.WriteString(line, "\n")
		_ = guard.Wait()
	}
	return nil
}

// end asks every process to end, and kills those that are still there after grace.
func (g *group) end(grace time.Duration) {
	err := syscall.Kill(-g.id, syscall.SIGTERM)
	for deadline := time.Now().Add(grace); err == nil && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		err = syscall.Kill(-g.id, 0) // fails once the group is empty
	}
	if err == nil {
		_ = syscall.Kill(-g.id, syscall.SIGKILL)
	}
}

// runAs gives cmd the account's identity. Another account than the worker's gets
// a fresh environment too, since the worker's may hold secrets.
func runAs(cmd *exec.Cmd, account *user.User) error {
	if account.Uid != strconv.Itoa(os.Geteuid()) {
		if os.Geteuid() != 0 {
			return fmt.Errorf("only a worker that runs as root can run a command as %s", account.Username)
		}
		credential, err := credentialOf(account)
		if err != nil {
			return fmt.Errorf("user %s: %w", account.Username, err)
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
		cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	}
	cmd.Env = append(cmd.Env, "HOME="+account.HomeDir, "USER="+account.Username, "LOGNAME="+account.Username)
	return nil
}

func credentialOf(account *user.User) (*syscall.Credential, error) {
	groups, err := account.GroupIds()
	if err != nil {
		return nil, err
	}
	var ids []uint32
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, err
		}
		ids = append(ids, uint32(id))
	}
	return &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}, nil
}
