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
	// A longer line goes on in the next. Even if each byte must be replaced, this
	// many stay under the 64 KiB at which the log cuts a write.
	maxLine    = 16 << 10
	maxSummary = 300 // characters
)

// output copies what a command or a server says into a run's log.
type output struct {
	print func(lines string)
	last  atomic.Pointer[string] // the last line that was not blank
}

// copyFrom prints as many lines at once as have arrived, so that a talkative
// command does not wait for a write of each.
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

// scanWholeLines takes all up to the last line end. It breaks a line that fills
// the buffer between two characters.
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
