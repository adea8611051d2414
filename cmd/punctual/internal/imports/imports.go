// Package imports holds what the importers of other schedulers' jobs share.
package imports

import (
	"bufio"
	"fmt"
	"io"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/punctual/punctual/cmd/punctual/internal/jobfile"
	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/cron"
)

// Result is the jobs that were carried over, and a note on all that was not.
type Result struct {
	Jobs    []jobs.Job
	Notes   []string // each is one line, and starts with what it is about
	LeftOut int      // how many jobs were not imported
}

// A Noter records something that differs, or was not carried over.
type Noter func(format string, args ...any)

// About returns the Noter for one job, line or app.
func (r *Result) About(subject string) Noter {
	return func(format string, args ...any) {
		r.Notes = append(r.Notes, OneLine(subject+": "+fmt.Sprintf(format, args...)))
	}
}

// Write writes the job file. The notes are comments at its top, for whoever reviews it.
func (r *Result) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	if err := document.WriteComments(out, r.Notes); err != nil {
		return err
	}
	if err := jobfile.Write(out, jobfile.File{Jobs: r.Jobs}); err != nil {
		return err
	}
	return out.Flush()
}

// OneLine turns each run of blanks and control characters into one space.
func OneLine(text string) string {
	gap := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), gap), " ")
}

// Clip is [OneLine], cut between two characters to at most limit bytes.
func Clip(text string, limit int) string {
	text = OneLine(text)
	return strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), limit)], ""))
}

// Channels reads a list of e-mail addresses, and notes each entry that is none.
func Channels(list string, note Noter) (channels []string) {
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(",;，；\n", r) }) {
		entry = strings.TrimSpace(entry)
		address, err := mail.ParseAddress(entry)
		switch {
		case entry == "":
		case err != nil || len(address.Address) > jobs.MaxName:
			note("%.60q is not a whole e-mail address, and gets no alerts", entry)
		case slices.Contains(channels, address.Address):
		case len(channels) == jobs.MaxChannels:
			note("%s gets no alerts: a job has at most %d channels", address.Address, jobs.MaxChannels)
		default:
			channels = append(channels, address.Address)
		}
	}
	return channels
}

// CronTrigger returns the trigger for a cron expression. It fails if a center would
// refuse that trigger: if the text is wrong, or has no time left after now.
func CronTrigger(text string, dialect cron.Dialect, zone *time.Location, now time.Time) (jobs.Trigger, error) {
	expression, err := cron.Parse(text, cron.WithDialect(dialect))
	if err != nil {
		return jobs.Trigger{}, err
	}
	if expression.Next(now.In(zone)).IsZero() {
		return jobs.Trigger{}, fmt.Errorf("%.80q never fires again", text)
	}
	trigger := jobs.Cron(text).In(zone.String())
	if dialect != cron.Unix { // five fields are read as Unix without being told
		trigger.Dialect = string(dialect)
	}
	return trigger, nil
}
