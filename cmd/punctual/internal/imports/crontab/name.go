package crontab

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
)

var (
	betweenCommands = regexp.MustCompile(`&&|[;|(){}]`)
	// setUp matches commands that only prepare for the one that does the work.
	setUp = regexp.MustCompile(`^(cd|test|\[+|sleep|source|\.|export|command|umask|set|if|fi)$`)
	// notTheProgram matches wrappers, interpreters, options, variables, numbers and lock files.
	notTheProgram = regexp.MustCompile(`^(sudo|env|exec|then|nice|ionice|nohup|timeout|flock|chronic|(ba|z)?sh|perl|ruby|node|(php|python)[\d.]*|-.*|.*=.*|\d+[smh]?|.*\.lock)$`)
	notInAName    = regexp.MustCompile(`[^\pL\pN_]+`)
)

// Slug keeps the letters and digits of text, with a dash between words.
func Slug(text string) string {
	return strings.Trim(imports.Clip(notInAName.ReplaceAllString(text, "-"), 60), "-")
}

// nameOf names a command after its program or script: "cd /srv && nice php bin/report.php" is report.
func nameOf(command string) string {
	for _, part := range betweenCommands.Split(command, -1) {
		for word := range strings.FieldsSeq(part) {
			word = strings.Trim(word, `"'`)
			base := path.Base(word)
			if setUp.MatchString(base) {
				break
			}
			name := Slug(strings.TrimSuffix(base, path.Ext(base)))
			if name != "" && !notTheProgram.MatchString(base) && !notTheProgram.MatchString(word) {
				return name
			}
		}
	}
	return "job"
}

// names makes names unique: the second "dump" becomes "dump-2". For each name that
// is taken, it holds the last number that was added to it.
type names map[string]int

func (n names) take(wanted string) string {
	name := wanted
	for n[name] > 0 {
		n[wanted]++
		name = fmt.Sprintf("%s-%d", wanted, n[wanted])
	}
	n[name] = 1
	return name
}
