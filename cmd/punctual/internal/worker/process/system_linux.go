package process

import (
	"errors"
	"os"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// ownProgram names the running program, even after an upgrade has replaced its file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans makes this process the parent of each descendant whose own parent
// exits. So even a daemon that has left the session is still found as a descendant.
func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, the session still counts
}

func listProcesses() (all []listing, _ error) {
	if self, err := procfs.Self(); err != nil || self.PID != os.Getpid() {
		return nil, errors.New("/proc does not show this PID namespace")
	}
	processes, err := procfs.AllProcs()
	for _, process := range processes {
		stat, err := process.Stat()
		// A process whose first thread has exited shows as a zombie while its others run.
		ended := err != nil || stat.State == "Z" && stat.NumThreads <= 1
		if !ended {
			all = append(all, listing{pid: stat.PID, parent: stat.PPID, session: stat.Session})
		}
	}
	return all, err
}
