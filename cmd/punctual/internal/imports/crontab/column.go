package crontab

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
)

var userName = regexp.MustCompile(`^[\pL_][\pL\pN_.-]*\$?$`)

// hasUserColumn reports whether a user's name follows each schedule.
func (m *importer) hasUserColumn(s source, entries []entry, note imports.Noter) (bool, error) {
	switch {
	case s.installed():
		return s.Place == System, nil
	case m.System != nil:
		return *m.System, nil
	}
	found, err := s.guessUserColumn(entries)
	if found {
		note("the word after each schedule was read as a user; if it is a program, give --system=false")
	}
	return found, err
}

// guessUserColumn looks at the word after each schedule. It fails if that could be a
// user as well as a program, since a wrong guess would run the wrong command.
func (s source) guessUserColumn(entries []entry) (bool, error) {
	var firstWords []string
	for _, e := range entries {
		word, command := s.cutWord(e.rest)
		switch {
		case e.rest == "":
		case !userName.MatchString(word) || command == "":
			return false, nil
		default:
			firstWords = append(firstWords, word)
		}
	}
	if slices.Contains(firstWords, "root") {
		return true, nil
	}
	for _, word := range slices.Compact(slices.Sorted(slices.Values(firstWords))) {
		if isUser(word) && !isProgram(word) {
			return false, fmt.Errorf("%q may be a user or a program: give --system if the crontab has a column of users, or else --system=false", word)
		}
	}
	return false, nil
}

var builtIn = regexp.MustCompile(`^(cd|source|export|command|exec|umask|set|if|for|while|ulimit|eval|exit)$`)

func isProgram(word string) bool {
	_, err := exec.LookPath(word)
	return err == nil || builtIn.MatchString(word)
}
