package crontab

import (
	"maps"
	"regexp"
	"strings"
	"unicode"
)

// An entry is a line that is neither blank, a comment nor a variable.
type entry struct {
	line     int
	schedule string
	rest     string            // the user, if the crontab has that column, and the command
	comment  string            // the lines right above it
	env      map[string]string // as set above it
}

// A variable's name and value may each be in quotes. Nothing else is special:
// cron expands no $NAME, and a # is part of the value.
var variableLine = regexp.MustCompile(`^(?:"([^"=]+)"|'([^'=]+)'|([^\s=]+))\s*=\s*(.*?)\s*$`)

// notProse matches comments that describe no job: a column heading, a diagram
// of the fields, or an entry that was switched off.
var notProse = regexp.MustCompile(`(?i)^(m\s+h\s+dom|[|.]|[-=#]*$|@\w+\s|[\d*][\d*,/-]*\s+[\d*])`)

func read(text string) (entries []entry) {
	env := map[string]string{}
	var comment []string
	if !strings.Contains(text, "\n") { // only then is a carriage return the end of a line
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimLeftFunc(strings.TrimRight(line, "\r"), unicode.IsSpace)
		if remark, isComment := strings.CutPrefix(line, "#"); isComment {
			comment = append(comment, strings.TrimSpace(remark))
			if notProse.MatchString(strings.TrimSpace(remark)) {
				comment = nil
			}
			continue
		}
		if match := variableLine.FindStringSubmatch(line); match != nil {
			env = maps.Clone(env) // the entries above keep theirs
			env[match[1]+match[2]+match[3]] = unquote(match[4])
		} else if line != "" {
			schedule, rest := cutSchedule(line)
			entries = append(entries, entry{line: i + 1, schedule: schedule, rest: rest, comment: strings.Join(comment, " "), env: env})
		}
		comment = nil
	}
	return entries
}

func unquote(value string) string {
	if len(value) >= 2 && strings.ContainsAny(value[:1], `"'`) && value[len(value)-1] == value[0] {
		return value[1 : len(value)-1]
	}
	return value
}

// cutSchedule takes a macro or five fields off a line.
func cutSchedule(line string) (schedule, rest string) {
	rest = strings.TrimPrefix(line, "-") // cronie's way to keep a job out of syslog
	fields := make([]string, 5)
	if strings.HasPrefix(rest, "@") {
		fields = fields[:1]
	}
	for i := range fields {
		fields[i], rest = cutWord(rest)
	}
	return strings.Join(fields, " "), rest
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimLeftFunc(text[end:], unicode.IsSpace)
}

// cutInput splits a command at its first %, even one in quotes. The rest is the
// command's input, in which each further % ends a line. \% is a plain %.
func cutInput(text string) (command, input string) {
	var lines []string
	var line strings.Builder
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '%':
			lines = append(lines, line.String())
			line.Reset()
		case strings.HasPrefix(text[i:], `\%`):
			line.WriteByte('%')
			i++
		case strings.HasPrefix(text[i:], `\\`): // the second escapes nothing
			line.WriteString(`\\`)
			i++
		default:
			line.WriteByte(text[i])
		}
	}
	lines = append(lines, line.String())
	input = strings.Join(lines[1:], "\n")
	if input != "" && !strings.HasSuffix(input, "\n") {
		input += "\n"
	}
	if command = strings.TrimRight(lines[0], " \t"); strings.HasSuffix(command, `\`) {
		command = lines[0] // to the shell, an escaped blank is part of a word
	}
	return command, input
}
