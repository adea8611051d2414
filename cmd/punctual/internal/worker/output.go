package worker

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/punctual/punctual/internal/terminal"
)

const (
	// A line of more bytes than maxLine is split. The log cuts a write at 64 KiB, and
	// a line stays under that even if each byte becomes the three bytes of U+FFFD.
	maxLine    = 16 << 10
	maxSummary = 300 // characters

	// lineEndWait is how long the start of a line is kept out of the log for want of its end.
	lineEndWait = 2 * time.Second
	// Many programs write to a pipe in blocks of this size, which end anywhere in a line.
	// Such a line waits for the next block, however long that takes.
	blockSize = 4096
)

// output copies what a command or a server says into a run's log.
type output struct {
	print func(lines string)

	mu      sync.Mutex
	pending []byte      // the start of a line, which waits for its end
	timer   *time.Timer // ends that wait; nil unless it is set
	begun   string      // what flush has logged of the present line
	last    string      // the last line that was not blank, without its color codes
}

// copyFrom logs all that source gives, until it ends.
func (o *output) copyFrom(source io.Reader) error {
	_, err := io.Copy(o, source)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.logLocked(len(o.pending))
	return err
}

// Write logs all the lines that have arrived in one write to the log. A write for each
// line would slow down a command that prints much.
func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending = append(o.pending, data...)
	for end := batchEnd(o.pending); end > 0; end = batchEnd(o.pending) {
		o.logLocked(end)
	}
	if len(o.pending) > 0 && o.timer == nil && len(data)%blockSize != 0 {
		o.timer = time.AfterFunc(lineEndWait, o.flush)
	}
	return len(data), nil
}

// flush logs a line that has no end yet. The rest of it will be a line of its own.
func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	end := wholeCharacters(o.pending)
	line := o.begun + string(o.pending[:end])
	o.logLocked(end)
	o.begun = line[max(len(line)-maxLine, 0):]
}

// logLocked logs the first so many bytes that are pending.
func (o *output) logLocked(count int) {
	if o.timer != nil {
		o.timer.Stop()
		o.timer = nil
	}
	if count == 0 {
		return
	}
	text, begun := tidy(string(o.pending[:count])), tidy(o.begun)
	o.pending, o.begun = o.pending[count:], ""
	if whole := strings.TrimSpace(terminal.WithoutCodes(begun + text)); whole != "" {
		o.last = whole[strings.LastIndexAny(whole, "\r\n")+1:]
	}
	if begun != "" {
		text = strings.TrimPrefix(text, "\n") // the log has ended that line already
	}
	if text != "" {
		o.print(strings.TrimSuffix(text, "\n"))
	}
}

var tidyLines = strings.NewReplacer("\r\n", "\n", "\x00", "\uFFFD")

func tidy(text string) string { return tidyLines.Replace(strings.ToValidUTF8(text, "\uFFFD")) }

// batchEnd returns where the whole lines within maxLine bytes of data end. If one line
// is longer than that, it is split, but never inside a character.
func batchEnd(data []byte) int {
	data = data[:min(len(data), maxLine)]
	end := bytes.LastIndexByte(data, '\n') + 1
	if end == 0 && len(data) == maxLine {
		return wholeCharacters(data)
	}
	return end
}

// wholeCharacters returns the length of data without a last character that is cut short.
func wholeCharacters(data []byte) int {
	for start := max(len(data)-utf8.UTFMax+1, 0); start < len(data); start++ {
		if !utf8.FullRune(data[start:]) {
			return start
		}
	}
	return len(data)
}

// summary is the start of the last line, which tends to say how things ended.
func (o *output) summary() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return fmt.Sprintf("%.*s", maxSummary, strings.TrimSpace(o.last))
}

// explain adds the summary to a failure.
func (o *output) explain(failure error) error {
	if summary := o.summary(); summary != "" {
		return fmt.Errorf("%w: %s", failure, summary)
	}
	return failure
}
