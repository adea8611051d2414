//go:build unix

package process

import (
	"log/slog"
	"syscall"
	"time"
)

const (
	lookEvery = 50 * time.Millisecond
	// A process that is still there this long after SIGKILL is named in the log, and
	// is then looked for only this often.
	overdueAfter = time.Second
)

// A family is the processes that one command has started: those in its
// supervisor's session, and all that descend from them.
type family struct{ supervisor, command int }

// A listing is what the system tells of a process that has not ended.
type listing struct{ pid, parent, session int }

// end sends SIGTERM to the family, then SIGKILL after grace, and waits until it is empty.
func (f family) end(grace time.Duration, log *slog.Logger) {
	killAt := time.Now().Add(grace)
	if grace > 0 {
		// Only once, so that the programs that a script's trap starts can clean up.
		signalAll(f.members(), syscall.SIGTERM)
	}
	warned := false
	for {
		left := f.members()
		if len(left) == 0 {
			// A list is not of one moment. It misses a child whose parent started it
			// and exited while the list was being read, but the next list has that child.
			left = f.members()
		}
		if len(left) == 0 {
			return
		}
		late := time.Since(killAt)
		if late >= 0 {
			signalAll(left, syscall.SIGKILL)
		}
		if late < overdueAfter {
			time.Sleep(lookEvery)
			continue
		}
		if !warned {
			log.Warn("cannot kill these processes of the command, so the attempt lasts until they end", "pids", left)
			warned = true
		}
		time.Sleep(overdueAfter)
	}
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // it has ended, or the next look finds it again
	}
}

// members returns the numbers to send signals to. The supervisor is not among them.
func (f family) members() []int {
	all, err := listProcesses()
	if err == nil {
		return f.among(all)
	}
	// With no list, only the command's own process group can be found.
	if group := -f.command; syscall.Kill(group, 0) == nil {
		return []int{group}
	}
	return nil
}

func (f family) among(all []listing) (members []int) {
	children := map[int][]int{}
	for _, process := range all {
		switch {
		case process.pid == f.supervisor:
		case process.session == f.supervisor || process.parent == f.supervisor:
			members = append(members, process.pid)
		default:
			children[process.parent] = append(children[process.parent], process.pid)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i]]...)
	}
	return members
}
