// Package terminal turns output that was meant for a terminal into plain text.
package terminal

import (
	"regexp"
	"strings"
)

// code matches the escape sequences with which programs set colors, move the cursor, or name a window or a link.
var code = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])`)

// WithoutCodes returns text without its escape sequences.
func WithoutCodes(text string) string { return code.ReplaceAllString(text, "") }

// Line returns the text that a terminal would leave of a line. A progress
// line redraws itself after each carriage return, so only its last state is kept.
func Line(line string) string {
	line = strings.TrimRight(WithoutCodes(line), "\r")
	return line[strings.LastIndexByte(line, '\r')+1:]
}
