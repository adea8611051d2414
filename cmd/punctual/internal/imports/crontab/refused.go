package crontab

import (
	"errors"
	"fmt"
	"os/user"
	"strings"
)

// The limits of Debian's cron.
const (
	debianMaxLines   = 10_000
	debianMaxCommand = 998 // bytes
)

// whyFileRefused says why cron runs nothing of an installed file. It is empty if cron
// runs the file. Debian's cron drops a whole file for one bad line; cronie drops the line.
func (s source) whyFileRefused(entries []entry) string {
	if s.Ignored != "" || !s.installed() || s.cron != Debian {
		return s.Ignored
	}
	if strings.Count(s.Text, "\n") > debianMaxLines {
		return fmt.Sprintf("it has over %d lines", debianMaxLines)
	}
	for _, e := range entries {
		if reason := s.whyLineRefused(e); reason != "" {
			return fmt.Sprintf("in line %d, %s", e.line, reason)
		}
	}
	return ""
}

// whyLineRefused says why cron does not accept a line of an installed file.
func (s source) whyLineRefused(e entry) string {
	if !s.installed() {
		return ""
	}
	_, scheduleErr := s.cron.readSchedule(e.schedule)
	name, command := "", e.rest
	if s.Place == System {
		name, command = s.cutWord(e.rest)
	}
	switch {
	case e.unended:
		return "the last line end is missing"
	case e.text == "\r":
		return "a blank line ends in CRLF"
	case variableLine.MatchString(e.text):
		return `the value must be in matching quotes or in none, and an empty one is written ""`
	case scheduleErr != nil && !errors.Is(scheduleErr, errNeverMatches):
		return scheduleErr.Error()
	case command == "" && !s.isBlank(rune(e.text[len(e.text)-1])): // cron takes a blank for a command
		return "the command is missing"
	case len(command) > debianMaxCommand && s.cron == Debian:
		return fmt.Sprintf("the command is over %d bytes long", debianMaxCommand)
	case s.Place == System && !isUser(name):
		return fmt.Sprintf("%.40q is no user of this machine", name)
	}
	return ""
}

func isUser(name string) bool {
	_, err := user.Lookup(name)
	return err == nil
}
