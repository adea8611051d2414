package cron

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/punctual/punctual/internal/human"
)

// maxLength is the length, in bytes, of the longest expression.
const maxLength = 4096

// An Option changes how [Parse] reads an expression.
type Option func(*Expression)

// WithDialect reads the expression in one dialect, unless it names its own.
func WithDialect(d Dialect) Option { return func(e *Expression) { e.dialect = d } }

// WithLocation binds the expression to a zone, unless it has a CRON_TZ= prefix.
// By default, and with nil, it is read in the zone of Next's argument.
func WithLocation(loc *time.Location) Option { return func(e *Expression) { e.loc = loc } }

// Parse reads a cron expression. Its errors wrap [timeutil.ErrInvalid]. An
// expression that is well formed but never fires, such as one for 30 February,
// is not an error here: its Next returns the zero time.
func Parse(expr string, opts ...Option) (*Expression, error) {
	if len(expr) > maxLength {
		return nil, invalidf("cron expression is %d bytes long, want at most %d", len(expr), maxLength)
	}
	e := newExpression(expr, opts)
	err := e.parse()
	// Only text that cannot be read is tidied, so tidying never changes a meaning.
	if err != nil && !errors.Is(err, ErrAmbiguous) {
		e = newExpression(strings.Join(tidy(expr), " "), opts)
		err = e.parse()
	}
	switch {
	case err == nil:
		return e, nil
	case errors.Is(err, ErrAmbiguous):
		return nil, err
	}
	return nil, invalidf("cron expression %.80q: %v", expr, explain(e.fields(), err))
}

func newExpression(text string, opts []Option) *Expression {
	e := &Expression{text: text}
	for _, opt := range opts {
		if opt != nil {
			opt(e)
		}
	}
	return e
}

func (e *Expression) parse() (err error) {
	var room [9]string
	zone, fields, dialect := takeApart(split(e.text, room[:0]))
	if dialect == "" {
		dialect = string(e.dialect)
	}
	if dialect != "" {
		if e.dialect, err = ParseDialect(dialect); err != nil {
			return err
		}
	}
	if zone != "" {
		if err = e.readZone(zone); err != nil {
			return err
		}
	}
	switch {
	case len(fields) == 1 && fields[0] == "-":
		e.dialect, e.off = Spring, true
		return nil
	case len(fields) > 0 && fields[0][0] == '@':
		return e.readMacro(fields)
	case e.dialect == "":
		return e.detect(fields)
	}
	return e.read(e.dialect, fields)
}

// split appends the words of text to words, which lets the caller keep them on its stack.
func split(text string, words []string) []string {
	return slices.AppendSeq(words, strings.FieldsFuncSeq(text, isBlank))
}

// isBlank also takes in the invisible characters that come along with pasted text.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

// takeApart separates the fields from a zone before them and a dialect after.
func takeApart(words []string) (zone string, fields []string, dialect string) {
	if len(words) > 0 && strings.Contains(words[0], "=") {
		zone, words = words[0], words[1:]
	}
	if n := len(words) - 1; n > 0 {
		if last := words[n]; len(last) > 2 && last[0] == '(' && last[len(last)-1] == ')' && unicode.IsLetter(rune(last[1])) {
			dialect, words = last[1:len(last)-1], words[:n]
		}
	}
	return zone, words, dialect
}

func (e *Expression) readZone(prefix string) (err error) {
	key, name, _ := strings.Cut(prefix, "=")
	if !strings.EqualFold(key, "CRON_TZ") && !strings.EqualFold(key, "TZ") {
		return fmt.Errorf("prefix %.40q: want CRON_TZ= or TZ=", prefix)
	}
	if name == "" && e.dialect == Robfig {
		name = "UTC"
	}
	if e.loc, err = human.Zone(unquote(name)); err != nil {
		return fmt.Errorf("zone %w", err)
	}
	return nil
}

// read fills in the expression from its fields, as the dialect reads them.
func (e *Expression) read(d Dialect, fields []string) (err error) {
	if err = d.checkCount(len(fields)); err != nil {
		return err
	}
	e.dialect, e.times, e.dates = d, times{seconds: 1}, dates{}
	e.hasSeconds = len(fields) > 5
	if d == Robfig {
		return e.readRobfig(fields)
	}
	if e.hasSeconds {
		if e.times.seconds, err = secondField.parse(d, fields[0]); err != nil {
			return err
		}
		fields = fields[1:]
	}
	if e.times.minutes, err = minuteField.parse(d, fields[0]); err != nil {
		return err
	}
	if e.times.hours, err = hourField.parse(d, fields[1]); err != nil {
		return err
	}
	return e.dates.parse(d, fields[2:])
}

func (d Dialect) checkCount(n int) error {
	const five = "minute, hour, day, month, weekday"
	switch {
	case d == Unix && n != 5:
		return fmt.Errorf("has %d fields, Unix wants 5: %s", n, five)
	case d == Spring && n != 6:
		return fmt.Errorf("has %d fields, Spring wants 6: second, %s", n, five)
	case d == Quartz && n != 6 && n != 7:
		return fmt.Errorf("has %d fields, Quartz wants 6 or 7: second, %s and perhaps year", n, five)
	case d == Robfig && n != 5 && n != 6:
		return fmt.Errorf("has %d fields, Robfig wants 5 or 6: perhaps second, then %s", n, five)
	}
	return nil
}
