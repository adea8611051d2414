package cron

import (
	"slices"
	"strings"

	"github.com/punctual/punctual/internal/human"
)

// tidy returns the words of an expression without what typing and pasting add:
// full-width characters, quotes around the whole, a comment, and blanks inside
// a field.
func tidy(text string) []string {
	words := split(human.ASCII(text), nil)
	if comment := slices.Index(words, "#"); comment > 0 {
		words = words[:comment]
	}
	var joined []string
	for _, word := range split(unquote(strings.Join(words, " ")), nil) {
		if last := len(joined) - 1; last >= 0 && continues(joined[last], word) {
			joined[last] += word
		} else {
			joined = append(joined, word)
		}
	}
	return joined
}

func unquote(text string) string {
	last := len(text) - 1
	if last > 0 && text[0] == text[last] && strings.ContainsAny(text[:1], "\"'`") {
		return text[1:last]
	}
	return text
}

// continues reports whether word belongs to the field before it, as in "1, 15".
// In "1, *" it does not: the comma is more likely a slip, and the star the next field.
func continues(field, word string) bool {
	return word[0] == ',' || strings.HasSuffix(field, ",") && word[0] != '*' && word[0] != '?'
}
