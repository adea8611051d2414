package worker

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/punctual/punctual/cmd/punctual/internal/worker/process"
	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/jobs/xxl"
)

// Check lists the handlers, and fails if a command's user, folder or program is
// missing on this machine, or closed to that user. It runs no handler.
func (w *Worker) Check(out io.Writer) error {
	file := w.file.Get()
	var problems error
	_, _ = fmt.Fprintln(out, "app", file.App)
	for _, name := range slices.Sorted(maps.Keys(file.Handlers)) {
		handler, _ := file.Handler(name)
		_, _ = fmt.Fprintf(out, "  %s: %s\n", name, describe(handler))
		if handler.HTTP != nil {
			continue
		}
		command, err := prepare(handler, filepath.Dir(w.path), xxl.Run{})
		if err == nil {
			err = checkAccess(handler, command)
		}
		if err != nil {
			problems = errors.Join(problems, fmt.Errorf("handler %s: %w", name, err))
		}
	}
	return problems
}

// checkAccess fails if the handler's user may not enter the command's folder or start its program.
func checkAccess(handler workerfile.Handler, command process.Command) error {
	if err := process.CheckAccess(command); err != nil {
		return fmt.Errorf("the user %s %w", handler.User, err)
	}
	return nil
}

// describe says what a handler runs. It leaves out variables, headers and all of
// a URL but its host, because they may hold secrets.
func describe(handler workerfile.Handler) string {
	switch {
	case handler.HTTP != nil:
		u, _ := url.Parse(handler.HTTP.URL) // workerfile.Parse has refused a bad URL
		return cmp.Or(handler.HTTP.Method, "GET or POST") + " to " + u.Host
	case handler.Command.Script != "":
		return fmt.Sprintf("%s -c %q", cmp.Or(handler.Shell, defaultShell), handler.Command.Script)
	}
	return fmt.Sprintf("%q", handler.Command.Args)
}
