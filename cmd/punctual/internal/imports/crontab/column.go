package crontab

import (
	"fmt"
	"os/exec"
	"os/user"
	"regexp"
	"slices"
)

var userName = regexp.MustCompile(`^[\pL_][\pL\pN_.-]*\$?$`)

// hasUserColumn tells a system crontab from a user's by its lines. It fails if
// they could be either, since a wrong guess would run the wrong program.
func hasUserColumn(entries []entry) (bool, error) {
	var firstWords []string
	for _, e := range entries {
		word, command := cutWord(e.rest)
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
		if _, err := user.Lookup(word); err == nil && !isProgram(word) {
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
