package worker

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/punctual/punctual/jobs/xxl"
)

const (
	maxLine    = 32 << 10 // bytes; a longer line goes on in the next
	maxSummary = 300      // characters
)

// output copies what a command or a server says into a run's log.
type output struct {
	run  xxl.Run
	last atomic.Pointer[string] // the last line that was not blank
}

func (o *output) copyFrom(source io.Reader) error {
	lines := bufio.NewScanner(source)
	lines.Split(scanLines)
	for lines.Scan() {
		line := strings.ToValidUTF8(strings.ReplaceAll(lines.Text(), "\x00", "\uFFFD"), "\uFFFD")
		o.run.Print(line)
		if strings.TrimSpace(line) != "" {
			o.last.Store(&line)
		}
	}
	return lines.Err()
}

// scanLines is [bufio.ScanLines], but breaks a long line between two characters.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	if advance > 0 || len(data) <= maxLine {
		return advance, line, err
	}
	end := maxLine
	for end > maxLine-utf8.UTFMax && !utf8.RuneStart(data[end]) {
		end--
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
