package cron

import (
	"errors"
	"fmt"

	"github.com/punctual/punctual/timeutil"
)

// An invalidError is [timeutil.ErrInvalid] without that sentinel's text, which
// would mean nothing to someone who typed the expression into a form.
type invalidError string

func invalidf(format string, args ...any) error { return invalidError(fmt.Sprintf(format, args...)) }

func (e invalidError) Error() string { return string(e) }
func (invalidError) Unwrap() error   { return timeutil.ErrInvalid }

// ErrAmbiguous marks an expression that Spring and Quartz read differently.
var ErrAmbiguous = errors.New("ambiguous cron expression")

// AmbiguousError holds both readings of an expression. It is [ErrAmbiguous]
// and [timeutil.ErrInvalid].
type AmbiguousError struct{ Spring, Quartz *Expression }

func (e *AmbiguousError) Error() string {
	return e.Meanings() + `; choose a dialect (cron.WithDialect, or add " (Spring)" or " (Quartz)"), or name weekdays, as in MON`
}

// Meanings is the error's text without its advice to programmers, for a form or
// a file that has its own way to choose a dialect.
func (e *AmbiguousError) Meanings() string {
	return fmt.Sprintf("%v %.80q: in Spring it means %q, in Quartz %q",
		ErrAmbiguous, e.Spring.fieldText(), e.Spring.Describe(), e.Quartz.Describe())
}

// Unwrap returns [ErrAmbiguous] and [timeutil.ErrInvalid].
func (*AmbiguousError) Unwrap() []error { return []error{ErrAmbiguous, timeutil.ErrInvalid} }
