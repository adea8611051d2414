// Package process starts a command, and can end it together with every process
// that it has started.
//
// On Unix the worker does not start the command itself. It starts a supervisor,
// which is this same program under another name, and the supervisor starts the
// command. A separate process is needed for what must happen after the worker is
// gone: a command must not outlive a worker that was killed, and a daemon that a
// finished command left behind must still be able to write its output.
package process

// Command is a program to start, and all that it starts with.
type Command struct {
	Path  string
	Args  []string // the first is the program's name
	Env   []string // NAME=value, with each name once
	Dir   string
	Stdin string
	As    *Identity // nil means the worker's
}

// Identity is a user and its groups.
type Identity struct {
	User, Group uint32
	Groups      []uint32
}

// Exit says how a command ended.
type Exit struct {
	Status int    // NoStatus if it did not exit by itself
	Text   string // such as "exit status 3" or "signal: killed"
}

// NoStatus is the status of a command that a signal ended.
const NoStatus = -1
