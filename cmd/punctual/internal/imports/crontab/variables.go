package crontab

import (
	"maps"
	"slices"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
)

// remarks are for the variables that cron acts on, and does not only pass on.
var remarks = map[string]string{
	"MAILTO":       "its addresses get alerts of failures, once the center has an e-mail channel; output goes to the run's log",
	"MAILFROM":     "alerts come from the address in the center's e-mail channel",
	"CRON_TZ":      "the schedules below it are in that zone, as in cronie; Debian's cron ignores it, so delete it first if that was your cron",
	"TZ":           "as in cron, it reaches the command and does not move the schedule; --zone does",
	"RANDOM_DELAY": "not carried over: jobs start on time",
	"LOGNAME":      "not carried over: cron does not let a crontab set it",
}

func (m *importer) variables(e entry, note imports.Noter) map[string]string {
	for _, name := range slices.Sorted(maps.Keys(remarks)) {
		if e.env[name] != "" {
			m.once(name, note)("%s: %s", name, remarks[name])
		}
	}
	env := maps.Clone(e.env)
	delete(env, "LOGNAME")
	return env
}

func (m *importer) channels(e entry, note imports.Noter) []string {
	list, isSet := e.env["MAILTO"]
	note = m.once("MAILTO="+list, note)
	if isSet && list == "" {
		note("MAILTO is empty, so its jobs send no alerts; take out their channels to have the center's default ones")
		return []string{"none"}
	}
	return imports.Channels(list, note)
}

// once returns a Noter that speaks only if this is the first call with the key.
func (m *importer) once(key string, note imports.Noter) imports.Noter {
	if m.noted[key] {
		return func(string, ...any) {}
	}
	m.noted[key] = true
	return note
}

// shareVariables moves what all handlers have in common to the top of the file.
func (m *importer) shareVariables() {
	if len(m.Jobs) == 0 {
		return
	}
	shared := maps.Clone(m.Worker.Handlers[m.Jobs[0].Handler].Env)
	for _, handler := range m.Worker.Handlers {
		// A later entry has every variable of the first, since cron cannot unset one.
		maps.DeleteFunc(shared, func(name, value string) bool { return handler.Env[name] != value })
	}
	m.Worker.Env = shared
	m.Worker.Shell = shared["SHELL"]
	for name, handler := range m.Worker.Handlers {
		maps.DeleteFunc(handler.Env, func(name, _ string) bool { _, isShared := shared[name]; return isShared })
		handler.Shell = handler.Env["SHELL"]
		m.Worker.Handlers[name] = handler
	}
}
