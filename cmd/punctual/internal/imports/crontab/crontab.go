// Package crontab turns crontabs into jobs, and a worker file with their commands.
// It reads them as Debian's cron or cronie does.
package crontab

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/cron"
)

// Options are what a crontab's text does not say.
type Options struct {
	App    string         // of the jobs and the worker; it also starts each job's name
	Zone   *time.Location // in which cron ran
	Cron   Cron           // which cron ran; empty for this machine's
	User   string         // whose a loose crontab is; empty for the worker's own user
	System *bool          // whether a loose crontab has a column of users; nil to tell by its lines
	Now    time.Time
}

// Result is a job and a handler for each line that cron runs.
type Result struct {
	imports.Result
	Worker workerfile.File
}

type importer struct {
	Options
	Result
	names  names
	limits limits
	noted  map[string]bool // see once

	withoutUser string // the path of the first crontab whose commands have no user
}

// Import converts crontabs into the jobs of one app.
func Import(files []File, options Options) (Result, error) {
	m := importer{Options: options, names: names{}, noted: map[string]bool{}}
	m.Worker = workerfile.File{App: m.App, Handlers: map[string]workerfile.Handler{}}
	m.Worker.Dir = "~" // where cron starts a command
	m.Worker.BaseEnv = workerfile.CronEnv
	for _, file := range files {
		if len(file.Text) > maxText {
			return Result{}, errTooLong
		}
		prefix := ""
		if len(files) > 1 {
			prefix = file.Path + ", "
		}
		if err := m.addFile(source{File: file, cron: m.cronOf(file)}, prefix); err != nil {
			return Result{}, err
		}
	}
	if len(m.Jobs) == 0 {
		return m.Result, nil
	}
	if err := m.shareUser(); err != nil {
		return Result{}, err
	}
	m.shareVariables()
	m.About("all jobs")(overlapNote)
	return m.Result, nil
}

const overlapNote = `as under cron, a job starts even while its last run goes on; if it must not, give it "overlap: wait"`

// addFile adds a file's jobs. Prefix names the file in the notes on its lines.
func (m *importer) addFile(s source, prefix string) error {
	entries, err := s.read(&m.limits)
	if err != nil {
		return err
	}
	if reason := s.whyFileRefused(entries); reason != "" {
		// Debian's cron.d has a .placeholder of comments, which is not worth a note.
		if len(entries) > 0 || s.Text == "" {
			m.About(s.Path)("left out, since %s runs nothing of this file: %s", s.cron, reason)
		}
		m.LeftOut += len(entries)
		return nil
	}
	withUsers, err := m.hasUserColumn(s, entries, m.About(prefix+"all lines"))
	if err != nil {
		return fmt.Errorf("%s: %w", s.Path, err)
	}
	for _, e := range entries {
		note := m.About(fmt.Sprintf("%sline %d", prefix, e.line))
		handler, err := m.handlerOf(s, e, withUsers, note)
		if err != nil {
			note("left out: %v", err)
			m.LeftOut++
			continue
		}
		if handler.User == "" {
			m.withoutUser = cmp.Or(m.withoutUser, s.Path)
		}
		m.addJob(s, e, handler, note)
	}
	return nil
}

var looksLikeASchedule = regexp.MustCompile(`^[@\d*~?]`)

// handlerOf returns an entry's command, or why the entry is no job.
func (m *importer) handlerOf(s source, e entry, withUsers bool, note imports.Noter) (handler workerfile.Handler, _ error) {
	command := e.rest
	switch {
	case withUsers:
		handler.User, command = s.cutWord(e.rest)
	case s.Place == Spool:
		handler.User = filepath.Base(s.Path)
	default:
		handler.User = m.User
	}
	if s.cron == Cronie || !s.installed() {
		command = strings.TrimPrefix(command, "-n ") // cronie's "mail only failures", which is what alerts do
	}
	handler.Command.Script, handler.Stdin = s.cron.cutInput(command)

	switch refusal := s.whyLineRefused(e); {
	case refusal != "":
		return handler, fmt.Errorf("%s does not run it: %s", s.cron, refusal)
	case !looksLikeASchedule.MatchString(human.ASCII(e.schedule)):
		return handler, errors.New("it is neither a job nor NAME=value; cron has no export, and joins no lines")
	case strings.TrimSpace(handler.Command.Script) == "":
		return handler, errors.New("it has no command after its five time fields")
	case strings.HasPrefix(command, "* ") || strings.HasPrefix(command, "? "):
		return handler, errors.New("it has more than five time fields, and cron would run the sixth as a command")
	case withUsers && !s.installed() && !userName.MatchString(handler.User):
		return handler, fmt.Errorf("%.40q stands where its user should be", handler.User)
	case !utf8.ValidString(command) || !isUTF8(e.env):
		return handler, errors.New("it, or a variable above it, is not UTF-8, and a worker file holds nothing else")
	}
	m.noteCommand(s, command, note)
	mayBeAUser := !withUsers && !s.installed() && m.System == nil && e.env["PATH"] == ""
	if word, _ := s.cutWord(command); mayBeAUser && userName.MatchString(word) && !isProgram(word) {
		note("there is no program %q on this machine; if it is a user, give --system", word)
	}
	handler.Env = m.variables(s, e, note)
	return handler, nil
}

// noteCommand points out where cron changed a command, as its author may not know.
func (m *importer) noteCommand(s source, command string, note imports.Noter) {
	underDebian, input := Debian.cutInput(command)
	if input != "" {
		note(`as in cron, the command ends at the %% and the rest is its input; a plain %% is written \%%`)
	}
	if underCronie, _ := Cronie.cutInput(command); underCronie != underDebian && m.Cron == "" {
		note(`Debian's cron turns \\ into \, and cronie leaves it; this is imported as %s would run it, and --cron chooses the other`, s.cron)
	}
	if strings.HasSuffix(command, "\r") {
		note("the line ends in CRLF, and as in cron, the CR is part of the command")
	}
}

func (m *importer) addJob(s source, e entry, handler workerfile.Handler, note imports.Noter) {
	name := m.names.take(nameOf(handler.Command.Script))
	m.Worker.Handlers[name] = handler
	noteStatus(handler.Command.Script, name, note)

	job := jobs.Job{
		Name:        m.App + "-" + name,
		Description: imports.Clip(e.comment, jobs.MaxDescription),
		App:         m.App,
		Handler:     name,
		// Cron neither makes up for a minute that has passed, nor starts a command again.
		Missed:          jobs.SkipMissed,
		MissedThreshold: jobs.Duration(time.Minute),
		AtMostOnce:      true,
		// Cron starts a command on time even if its last run goes on.
		Overlap:  jobs.AllowOverlap,
		Block:    jobs.BlockParallel,
		Channels: m.channels(e, note),
	}
	if trigger, err := m.trigger(s, e, note); err != nil {
		note("job %s has no trigger, and runs only by hand: %v", job.Name, err)
	} else {
		job.Triggers = []jobs.Trigger{trigger}
	}
	m.Jobs = append(m.Jobs, job)
}

func (m *importer) trigger(s source, e entry, note imports.Noter) (jobs.Trigger, error) {
	if strings.EqualFold(e.schedule, "@reboot") {
		return jobs.Trigger{}, fmt.Errorf("%s is no time; start the command from the machine's service manager", e.schedule)
	}
	zone := m.Zone
	if name := e.env["CRON_TZ"]; name != "" && s.cron == Cronie {
		var err error
		if zone, err = human.Zone(name); err != nil || zone == time.Local {
			return jobs.Trigger{}, fmt.Errorf("CRON_TZ=%.40s names no zone such as Europe/Berlin", name)
		}
	}
	schedule, err := s.cron.readSchedule(e.schedule)
	switch {
	case errors.Is(err, errNeverMatches):
		return jobs.Trigger{}, fmt.Errorf("to %s, %w", s.cron, err)
	case err != nil: // only in a loose file, which may be meant for a cron that takes more forms
	case schedule == e.schedule:
	case s.cron == Cronie && strings.Contains(e.schedule, "~"):
		note("cronie picks a time at random from %.60q; here it is %.60q", e.schedule, schedule)
	default:
		note("%.60q is written as %.60q, which is how %s reads it", e.schedule, schedule, s.cron)
	}
	return imports.CronTrigger(cmp.Or(schedule, e.schedule), cron.Unix, zone, m.Now)
}
