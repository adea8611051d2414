package crontab

import (
	"regexp"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
)

// Cron ignores a command's exit status, so crontabs have lines that exit with 1 when
// all is well. These patterns find the usual ones, in a command without its noise.
var (
	// noise matches the parts of a command that could be mistaken for its operators:
	// escapes, quoted text, 2>&1 and a comment.
	noise = regexp.MustCompile(`\\.|'[^']*'|"(\\.|[^"\\])*"|[<>]&|&>|\s#.*`)

	endsInGrep  = regexp.MustCompile(`(^|[|;&({])\s*(\S*/)?[efz]?grep\s[^|;&]*[;)}\s]*$`)
	testThenRun = regexp.MustCompile(`(^|[;&({])\s*(\S*/)?(\[\[?|test|which|command -v)\s[^|;&]*&&`)
	lockOrLeave = regexp.MustCompile(`(^|[\s/])flock(\s+-\S+)*?\s+(-[xs]?n[xs]?|--nb|--nonblock\w*|-w|--wait|--timeout)\b`)
	// setsItsStatus matches a command that says itself what a failure leads to.
	setsItsStatus = regexp.MustCompile(`\|\|[^&]*$|;\s*(true|:|exit 0)\s*$`)
)

// noteStatus warns of a command whose healthy runs would count as failed.
func noteStatus(command, handler string, note imports.Noter) {
	var when string
	switch shape := noise.ReplaceAllString(command, "_"); {
	case endsInGrep.MatchString(shape):
		when = "its grep prints nothing"
	case setsItsStatus.MatchString(shape):
		return
	case testThenRun.MatchString(shape):
		when = "the test before its && is false"
	case lockOrLeave.MatchString(shape):
		when = "flock finds the lock taken"
	default:
		return
	}
	note(`it exits with 1 when %s, which cron ignored and which here fails the run; if that is fine, give the handler %s "successStatuses: [0, 1]"`, when, handler)
}
