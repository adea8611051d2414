// Package human reads durations and time zones as people type them. Code, the
// command line, job files and the console all use it, so they take the same
// forms. Its errors speak to the person who typed, and name no Go function.
package human

import "strings"

// ASCII turns the look-alikes that East Asian keyboards and word processors
// produce into the characters that were meant.
func ASCII(text string) string { return strings.Map(plainRune, text) }

func plainRune(r rune) rune {
	switch {
	case r >= '！' && r <= '～': // the full-width forms are in ASCII's order
		return r - '！' + '!'
	case r == '、':
		return ','
	case r >= '‐' && r <= '—', r == '−':
		return '-'
	case r == '‘', r == '’':
		return '\''
	case r == '“', r == '”', r == '„':
		return '"'
	}
	return r
}
