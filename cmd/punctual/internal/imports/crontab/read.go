package crontab

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"unicode"
)

// An entry is a line that is neither blank, a comment nor a variable.
type entry struct {
	line     int
	text     string
	schedule string
	rest     string            // the user, if the crontab has that column, and the command
	comment  string            // the comment lines right above it
	env      map[string]string // the variables that are set above it; entries may share one map
	unended  bool              // it is the last line, and has no line end
}

// A variable's name and value may each be in quotes. Nothing else is special:
// cron expands no $NAME, and a # is part of the value.
var variableLine = regexp.MustCompile(`^(?:"([^"=]+)"|'([^'=]+)'|([^\s=]+))\s*=\s*(.*?)\s*$`)

var wholeQuote = regexp.MustCompile(`^("[^"]*"|'[^']*')$`)

// notProse matches comments that describe no job: a column heading, a diagram of the
// fields, an entry that was switched off, or the end of what crontab(1) puts on top.
var notProse = regexp.MustCompile(`(?i)^(m\s+h\s+dom|[|.]|[-=#]*$|@\w+\s|[\d*][\d*,/-]*\s+[\d*]|\(Cron(ie)? version)`)

// A source is a file, and the cron by whose rules it is read.
type source struct {
	File
	cron Cron
}

// installed reports whether cron itself reads the file. If so, it is read exactly as
// cron does. A loose file may have CRLF, no last line end and any Unicode blanks.
func (s source) installed() bool { return s.Place != Loose }

func (s source) isBlank(r rune) bool {
	return r == ' ' || r == '\t' || !s.installed() && unicode.IsSpace(r)
}

// read returns the file's entries, and counts them against the import's limits.
func (s source) read(limits *limits) (entries []entry, _ error) {
	text := s.Text
	if !s.installed() && !strings.Contains(text, "\n") { // only then is a carriage return the end of a line
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	env := map[string]string{}
	envInUse := false // by an entry, so that a new variable needs a new map
	var comment []string
	number := 0
	for line := range strings.Lines(text) {
		number++
		line, ended := strings.CutSuffix(line, "\n")
		if !s.installed() {
			line, ended = strings.TrimRight(line, "\r"), true
		}
		line = strings.TrimLeftFunc(line, s.isBlank)
		if remark, isComment := strings.CutPrefix(line, "#"); isComment {
			comment = append(comment, strings.TrimSpace(remark))
			if notProse.MatchString(strings.TrimSpace(remark)) {
				comment = nil
			}
			continue
		}
		if name, value, isVariable := s.variableIn(line); isVariable && ended {
			if envInUse {
				env, envInUse = maps.Clone(env), false
			}
			env[name] = value
		} else if line != "" && !s.skips(line) {
			e := entry{line: number, text: line, comment: strings.Join(comment, " "), env: env, unended: !ended}
			e.schedule, e.rest = s.cutSchedule(line)
			if err := limits.add(e); err != nil {
				return nil, fmt.Errorf("%s, line %d: %w", s.Path, number, err)
			}
			entries = append(entries, e)
			envInUse = true
		}
		comment = nil
	}
	return entries, nil
}

// skips reports whether cron passes over a line such as "=====", which Debian's takes
// for a variable with no name.
func (s source) skips(line string) bool {
	return s.installed() && s.cron == Debian && len(line) > 1 && line[0] == '='
}

// variableIn reads NAME=value. Cron takes a value that it cannot read for a bad
// entry, so that is no variable.
func (s source) variableIn(line string) (name, value string, ok bool) {
	match := variableLine.FindStringSubmatch(line)
	if match == nil {
		return "", "", false
	}
	name, value = match[1]+match[2]+match[3], match[4]
	switch {
	case wholeQuote.MatchString(value):
		value = value[1 : len(value)-1]
		if s.cron == Debian {
			value = strings.TrimRight(value, " \t")
		}
	case !s.installed():
	case value == "" && s.cron == Debian, strings.IndexAny(value, `"'`) == 0:
		return "", "", false
	}
	return name, value, true
}

// cutSchedule takes a macro or five fields off a line.
func (s source) cutSchedule(line string) (schedule, rest string) {
	rest = line
	if s.cron == Cronie {
		rest = strings.TrimPrefix(line, "-") // which keeps the job out of syslog
	}
	fields := make([]string, len(timeFields))
	if strings.HasPrefix(rest, "@") {
		fields = fields[:1]
	}
	for i := range fields {
		fields[i], rest = s.cutWord(rest)
	}
	return strings.Join(fields, " "), rest
}

func (s source) cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text, s.isBlank)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimLeftFunc(text[end:], s.isBlank)
}

// cutInput splits a command at its first %, even one in quotes. The rest is the
// command's input, in which each further % ends a line. \% is a plain %.
func (c Cron) cutInput(text string) (command, input string) {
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
		case strings.HasPrefix(text[i:], `\\`):
			// Both crons pass the pair on, except that Debian's makes it one in the command.
			line.WriteByte('\\')
			if inCommand := len(lines) == 0; c != Debian || !inCommand {
				line.WriteByte('\\')
			}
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
