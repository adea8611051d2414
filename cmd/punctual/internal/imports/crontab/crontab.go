// Package crontab turns a crontab into jobs, and a worker file with their commands.
// It reads what Vixie cron and its heirs, Debian's cron and cronie, do.
package crontab

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/cron"
)

const maxEntries = 10_000

// Options are what cron knows of a crontab without reading it.
type Options struct {
	App    string         // of the jobs and the worker; it also starts each job's name
	Zone   *time.Location // the machine's
	User   string         // whose crontab it is; empty for the worker's own user
	System *bool          // whether it has a column of users; nil to tell by its lines
	Now    time.Time
}

// Result is a job and a handler for each entry.
type Result struct {
	imports.Result
	Worker workerfile.File
}

type importer struct {
	Options
	Result
	names  names
	system bool
	noted  map[string]bool
}

// Import reads the text of a crontab.
func Import(text string, options Options) (Result, error) {
	entries := read(text)
	if len(entries) > maxEntries {
		return Result{}, fmt.Errorf("the crontab has %d jobs, and one worker file is for up to %d: split it", len(entries), maxEntries)
	}
	m := importer{Options: options, names: names{}, noted: map[string]bool{}}
	m.Worker = workerfile.File{App: m.App, Handlers: map[string]workerfile.Handler{}}
	m.Worker.Dir = "~" // where cron starts a command
	m.Worker.User = m.User
	if err := m.findColumns(entries); err != nil {
		return Result{}, err
	}
	for _, e := range entries {
		m.add(e, m.About(fmt.Sprintf("line %d", e.line)))
	}
	m.shareVariables()
	return m.Result, nil
}

func (m *importer) findColumns(entries []entry) (err error) {
	if m.System != nil {
		m.system = *m.System
		return nil
	}
	m.system, err = hasUserColumn(entries)
	if m.system {
		m.About("all jobs")("the word after each schedule was read as a user; if it is a program, give --system=false")
	}
	return err
}

func (m *importer) add(e entry, note imports.Noter) {
	var handler workerfile.Handler
	if m.system {
		handler.User, e.rest = cutWord(e.rest)
	}
	e.rest = strings.TrimPrefix(e.rest, "-n ") // cronie's "mail only failures", as alerts do
	handler.Command.Script, handler.Stdin = cutInput(e.rest)
	if problem := m.whyNoJob(e, handler); problem != "" {
		note("left out: %s", problem)
		m.LeftOut++
		return
	}
	if handler.Stdin != "" {
		note(`as in cron, the command ends at the %% and the rest is its input; a plain %% is written \%%`)
	}
	if word, _ := cutWord(e.rest); !m.system && m.System == nil && e.env["PATH"] == "" && userName.MatchString(word) && !isProgram(word) {
		note("there is no program %q on this machine; if it is a user, give --system", word)
	}
	handler.Env = m.variables(e, note)
	name := m.names.take(nameOf(handler.Command.Script))
	m.Worker.Handlers[name] = handler

	job := jobs.Job{
		Name:        m.App + "-" + name,
		Description: imports.Clip(e.comment, jobs.MaxDescription),
		App:         m.App,
		Handler:     name,
		// Cron neither makes up for a minute that has passed, nor starts a command again.
		Missed:          jobs.SkipMissed,
		MissedThreshold: jobs.Duration(time.Minute),
		AtMostOnce:      true,
		Channels:        m.channels(e, note),
	}
	if trigger, err := m.trigger(e, note); err != nil {
		note("job %s has no trigger, and runs only by hand: %v", job.Name, err)
	} else {
		job.Triggers = []jobs.Trigger{trigger}
	}
	m.Jobs = append(m.Jobs, job)
}

var looksLikeASchedule = regexp.MustCompile(`^[@\d*~?]`)

func (m *importer) whyNoJob(e entry, handler workerfile.Handler) string {
	switch {
	case !looksLikeASchedule.MatchString(human.ASCII(e.schedule)):
		return "it is neither a job nor NAME=value; cron has no export, and joins no lines"
	case strings.TrimSpace(handler.Command.Script) == "":
		return "it has no command after its five time fields"
	case strings.HasPrefix(e.rest, "* ") || strings.HasPrefix(e.rest, "? "):
		return "it has more than five time fields, and cron would run the sixth as a command"
	case m.system && !userName.MatchString(handler.User):
		return fmt.Sprintf("%.40q stands where its user should be", handler.User)
	}
	return ""
}

// randomField is cronie's "some time from a to b", with either end left open.
var randomField = regexp.MustCompile(`^(\w*)~\w*$`)

func (m *importer) trigger(e entry, note imports.Noter) (jobs.Trigger, error) {
	if strings.EqualFold(e.schedule, "@reboot") {
		return jobs.Trigger{}, fmt.Errorf("%s is no time; start the command from the machine's service manager", e.schedule)
	}
	zone := m.Zone
	if name := e.env["CRON_TZ"]; name != "" {
		var err error
		if zone, err = human.Zone(name); err != nil || zone == time.Local {
			return jobs.Trigger{}, fmt.Errorf("CRON_TZ=%.40s names no zone such as Europe/Berlin", name)
		}
	}
	fields := strings.Fields(e.schedule)
	for i, field := range fields {
		if match := randomField.FindStringSubmatch(field); match != nil {
			fields[i] = cmp.Or(match[1], []string{"0", "0", "1", "1", "0"}[i])
			note("cron picks at random from %s; here it is %s", field, fields[i])
		}
	}
	return imports.CronTrigger(strings.Join(fields, " "), cron.Unix, zone, m.Now)
}
