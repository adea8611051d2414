//go:build unix && !linux

package process

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

func ownProgram() (string, error) { return os.Executable() }

// adoptOrphans does nothing here: an orphan goes to init, and is known only by its session.
func adoptOrphans() {}

func listProcesses() (all []listing, _ error) {
	ps := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=")
	table, err := ps.Output()
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(table)) {
		var process listing
		var state string
		if _, err := fmt.Sscan(line, &process.pid, &process.parent, &state); err != nil {
			return nil, err
		}
		if process.pid != ps.Process.Pid && !strings.HasPrefix(state, "Z") {
			process.session, _ = unix.Getsid(process.pid) // some systems tell only of the caller's own session
			all = append(all, process)
		}
	}
	return all, nil
}
