// Package logend cuts a log down to the part that the store keeps of an attempt that
// did not succeed.
package logend

import (
	"strings"
	"unicode/utf8"
)

// Max is the most bytes that are kept.
const Max = 16 << 10

// Of returns the end of a log, as text that both databases can store. If anything is
// left out, the first line begins with an ellipsis.
func Of(log string) string {
	const ellipsis = "…"
	isCut := len(log) > Max
	// Cleaning can make the text longer, so it is cut again afterwards.
	end := strings.ToValidUTF8(log[max(len(log)-Max, 0):], "\uFFFD")
	end = strings.ReplaceAll(end, "\x00", "\uFFFD")
	if !isCut && len(end) <= Max {
		return end
	}
	start := max(len(end)-Max+len(ellipsis), 0)
	for !utf8.RuneStart(end[start]) {
		start++
	}
	return ellipsis + end[start:]
}
