package crontab

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
)

// remarks say what becomes of the variables that have a meaning to cron itself.
var remarks = map[string]string{
	"MAILTO":       "its addresses get alerts of failures, once the center has an e-mail channel; output goes to the run's log",
	"MAILFROM":     "alerts come from the address in the center's e-mail channel",
	"CRON_TZ":      "cronie reads the schedules below it in that zone, and Debian's cron ignores it",
	"TZ":           "as in cron, it reaches the command and does not move the schedule; --zone does",
	"RANDOM_DELAY": "not carried over: jobs start on time",
	"LOGNAME":      "not carried over: cron does not let a crontab set it",
}

// variables returns a handler's own copy of the variables above an entry.
func (m *importer) variables(s source, e entry, note imports.Noter) map[string]string {
	for _, name := range slices.Sorted(maps.Keys(remarks)) {
		remark := remarks[name]
		if name == "CRON_TZ" {
			remark += fmt.Sprintf("; they are imported as %s would run them, and --cron chooses the other", s.cron)
		}
		if e.env[name] != "" {
			m.once(remark, note)("%s: %s", name, remark)
		}
	}
	env := maps.Clone(e.env)
	delete(env, "LOGNAME")
	return env
}

func isUTF8(env map[string]string) bool {
	for name, value := range env {
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			return false
		}
	}
	return true
}

// channels turns MAILTO into the job's alert channels.
func (m *importer) channels(e entry, note imports.Noter) []string {
	list, isSet := e.env["MAILTO"]
	note = m.once("MAILTO="+list, note)
	if isSet && list == "" {
		note("MAILTO is empty, so its jobs send no alerts; take out their channels to have the center's default ones")
		return []string{"none"}
	}
	return imports.Channels(list, note)
}

// once returns note the first time that it gets a key, and after that a Noter that
// records nothing. So a variable gets one note, and not one for each job below it.
func (m *importer) once(key string, note imports.Noter) imports.Noter {
	if m.noted[key] {
		return func(string, ...any) {}
	}
	m.noted[key] = true
	return note
}
