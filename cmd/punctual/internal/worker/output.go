package worker

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"unicode/utf8"
)

const (
	// A line of more bytes than maxLine is split. The log cuts a write at 64 KiB, and
	// a line stays under that even if each byte becomes the three bytes of U+FFFD.
	maxLine    = 16 << 10
	maxSummary = 300 // characters
)

// output copies what a command or a server says into a run's log.
type output struct {
	print func(lines string)
	last  atomic.Pointer[string] // the last line that was not blank
}

// copyFrom logs all the lines that have arrived in one write. A write for each
// line would slow down a command that prints much.
func (o *output) copyFrom(source io.Reader) error {
	batches := bufio.NewScanner(source)
	batches.Buffer(make([]byte, 4<<10), maxLine)
	batches.Split(scanWholeLines)
	for batches.Scan() {
		lines := strings.TrimSuffix(tidyLines.Replace(strings.ToValidUTF8(batches.Text(), "\uFFFD")), "\n")
		o.print(lines)
		if text := strings.TrimSpace(lines); text != "" {
			o.last.Store(new(text[strings.LastIndexAny(text, "\r\n")+1:]))
		}
	}
	return batches.Err()
}

var tidyLines = strings.NewReplacer("\r\n", "\n", "\x00", "\uFFFD")

// scanWholeLines is a [bufio.SplitFunc] that returns all the whole lines in data.
// If one line fills the buffer, it splits that line, but never inside a character.
func scanWholeLines(data []byte, atEOF bool) (advance int, lines []byte, err error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	switch {
	case end > 0:
	case atEOF && len(data) > 0:
		end = len(data)
	case len(data) < maxLine:
		return 0, nil, nil
	default:
		end = len(data) - 1
		for end > len(data)-utf8.UTFMax && !utf8.RuneStart(data[end]) {
			end--
		}
	}
	return end, data[:end], nil
}

// summary is the start of the last line, which tends to say how things ended.
func (o *output) summary() string {
	last := o.last.Load()
	if last == nil {
		return ""
	}
	return fmt.Sprintf("%.*s", maxSummary, strings.TrimSpace(*last))
}

// explain adds the summary to a failure.
func (o *output) explain(failure error) error {
	if summary := o.summary(); summary != "" {
		return fmt.Errorf("%w: %s", failure, summary)
	}
	return failure
}
