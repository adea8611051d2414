package cron

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/timeutil"
)

var (
	awsCall     = regexp.MustCompile(`(?i)^(cron|rate|at) ?\((.*)\)$`)
	jenkinsHash = regexp.MustCompile(`(?i)(^|,)H($|[/(,])`)
	fieldLike   = regexp.MustCompile(`(?i)^([\d*?/,#LW-]|(sun|mon|tue|wed|thu|fri|sat)[a-z]*)+$`)
	nameLike    = regexp.MustCompile(`^[\pL\d,#-]+$`)
)

// explain looks at fields that could not be read. If they are a schedule in some
// other system's form, it says so, and how to write it here. Otherwise the
// parser's own complaint stands.
func explain(fields []string, complaint error) error {
	text := strings.Join(fields, " ")
	if call := awsCall.FindStringSubmatch(text); call != nil {
		return explainAWS(strings.ToLower(call[1]), strings.TrimSpace(call[2]))
	}
	period := strings.TrimPrefix(strings.ToLower(text), "every ")
	if d, err := human.Duration(period); err == nil && d > 0 {
		return fmt.Errorf("that is a duration: write %.60q", "@every "+period)
	}
	if at, err := timeutil.ParseTimeOfDay(text); err == nil && strings.Contains(text, ":") {
		return fmt.Errorf(`that is a time of day: for every day, write "%d %d %d * * *"`, at.Second, at.Minute, at.Hour)
	}
	if slices.ContainsFunc(fields[:min(len(fields), 5)], jenkinsHash.MatchString) && len(fields) >= 5 {
		return errors.New("the letter H is Jenkins's way to pick a value: put a number in its place, such as 7 for H, or 7/15 for H/15")
	}
	if schedule, command := cutCommand(fields); command != nil {
		advice := fmt.Sprintf("a crontab line with its command: give only the schedule, %.60q", schedule)
		if len(fields) == 6 && len(command) == 1 && nameLike.MatchString(command[0]) { // or a misspelled weekday
			return fmt.Errorf("%w; or that is %s", complaint, advice)
		}
		return errors.New("that is " + advice)
	}
	if len(fields) == 6 && (fields[2] == "?") != (fields[4] == "?") && parses("0 "+text) {
		return explainAWS("cron", text)
	}
	return complaint
}

func explainAWS(function, argument string) error {
	switch function {
	case "rate":
		return fmt.Errorf("that is AWS's rate(…): write %.60q", "@every "+argument)
	case "at":
		return errors.New("that is AWS's at(…), a single time: schedule it as a one-off, not by cron")
	}
	return fmt.Errorf("that is AWS's cron(…), which has no seconds and is in UTC by default: write %.80q", "CRON_TZ=UTC 0 "+argument)
}

// cutCommand splits a crontab line into its schedule and its command. If the
// fields are no such line, the command is nil.
func cutCommand(fields []string) (schedule string, command []string) {
	n := 5
	if len(fields) > 0 && fields[0][0] == '@' {
		n = 1
	}
	// A sixth field with a slip after it, such as "?;", is no command. Without that
	// field, the other five would mean something else.
	if len(fields) <= n || fieldLike.MatchString(strings.TrimRight(fields[n], `;:.,"'`)) || strings.ContainsAny(fields[n][:1], "?*") {
		return "", nil
	}
	schedule = strings.Join(fields[:n], " ")
	if !parses(schedule) {
		return "", nil
	}
	return schedule, fields[n:]
}

func parses(text string) bool {
	e := Expression{text: text}
	return e.parse() == nil
}
