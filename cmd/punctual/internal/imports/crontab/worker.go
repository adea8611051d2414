package crontab

import (
	"errors"
	"fmt"
	"maps"

	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/internal/document"
)

// shareUser moves the user to the top of the worker file, if all handlers have the same.
func (m *importer) shareUser() error {
	users := map[string]bool{}
	for _, handler := range m.Worker.Handlers {
		users[handler.User] = true
	}
	if len(users) > 1 {
		if users[""] { // a worker for several users is root, and would run these commands as root
			return fmt.Errorf("%s does not say whose it is: name its user with --user, or import it by itself", m.withoutUser)
		}
		return nil
	}
	for name, handler := range m.Worker.Handlers {
		m.Worker.User, handler.User = handler.User, ""
		m.Worker.Handlers[name] = handler
	}
	return nil
}

// shareVariables moves the variables that all handlers have in common to the top of
// the worker file. SHELL also chooses the shell, at the top or in a handler.
func (m *importer) shareVariables() {
	shared := maps.Clone(m.Worker.Handlers[m.Jobs[0].Handler].Env)
	for _, handler := range m.Worker.Handlers {
		maps.DeleteFunc(shared, func(name, value string) bool {
			own, isSet := handler.Env[name]
			return !isSet || own != value
		})
	}
	m.Worker.Env = shared
	m.Worker.Shell = shared["SHELL"]
	for name, handler := range m.Worker.Handlers {
		for variable := range shared {
			delete(handler.Env, variable)
		}
		handler.Shell = handler.Env["SHELL"]
		m.Worker.Handlers[name] = handler
	}
}

// NamesUsers reports whether the worker file says as whom its commands run.
func (r Result) NamesUsers() bool {
	first, _ := r.Worker.Handler(r.Jobs[0].Handler) // after shareUser, all handlers have a user or none has
	return first.User != ""
}

// WorkerText returns the worker file as YAML. It fails if a worker would refuse that text.
func (r Result) WorkerText() ([]byte, error) {
	text, err := document.ToYAML(r.Worker)
	if err == nil {
		_, err = workerfile.Parse(text)
	}
	if errors.Is(err, document.ErrTooLarge) {
		return nil, errors.New("import the jobs in parts, since their worker file would be too large")
	}
	return text, err
}
