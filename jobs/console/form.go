package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

// form is what was typed into a form or a query, and what is wrong with it.
type form struct {
	url.Values
	Problems map[string]string // by field
	Problem  string            // of no one field
}

func newForm(values url.Values) *form {
	f := &form{Values: values, Problems: map[string]string{}}
	for field, given := range values {
		if slices.ContainsFunc(given, func(v string) bool { return !utf8.ValidString(v) || strings.Contains(v, "\x00") }) {
			f.refuse(field, "must be UTF-8 text")
		}
	}
	return f
}

func (f *form) refuse(field, problem string) {
	f.Problems[field] = cmp.Or(f.Problems[field], problem)
}

// err returns the problems as field errors, or nil.
func (f *form) err() error {
	var all []error
	for _, field := range slices.Sorted(maps.Keys(f.Problems)) {
		all = append(all, &jobs.FieldError{Field: field, Problem: f.Problems[field]})
	}
	return errors.Join(all...)
}

func (f *form) text(field string) string { return strings.TrimSpace(f.Get(field)) }

// area undoes what browsers do to the line ends in a textarea.
func (f *form) area(field string) string { return unixLines.Replace(f.Get(field)) }

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// areaOr is area, except that a text nobody touched keeps its own line ends.
func (f *form) areaOr(field, original string) string {
	if typed := f.area(field); typed != unixLines.Replace(original) {
		return typed
	}
	return original
}

// lines returns the lines of a textarea that are not blank.
func (f *form) lines(field string) (lines []string) {
	for line := range strings.Lines(f.area(field)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// all returns the values of a repeated field that are not blank, or nil.
func (f *form) all(field string) (values []string) {
	for _, value := range f.Values[field] {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// scalar parses a field as a file's would be. A blank one is the zero value.
func scalar[T bool | int | int64 | jobs.Duration](f *form, field string) (value T) {
	if err := document.SetScalar(&value, f.Get(field)); err != nil {
		f.refuse(field, err.Error())
	}
	return value
}

// natural is scalar for a number that cannot be negative.
func (f *form) natural(field string) int {
	n := scalar[int](f, field)
	if n < 0 {
		f.refuse(field, "must not be negative")
	}
	return n
}

func (f *form) time(field string, zone *time.Location) time.Time {
	t, err := document.ParseTime(f.Get(field), zone)
	if err != nil {
		f.refuse(field, err.Error())
	}
	return t
}

// runQuery reads the filters that the page and the API have for runs.
func (f *form) runQuery(zone *time.Location) jobs.RunQuery {
	query := jobs.RunQuery{
		Job: f.text("job"), Apps: f.all("app"), From: f.time("from", zone), To: f.time("to", zone),
		After: f.Get("after"), Limit: f.natural("limit"),
	}
	for _, name := range strings.FieldsFunc(strings.Join(f.all("state"), ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		state := jobs.State(strings.ToLower(name))
		if !slices.Contains(jobs.States(), state) {
			f.refuse("state", fmt.Sprintf("%.40q is not one of %v", name, jobs.States()))
		}
		query.States = append(query.States, state)
	}
	return query
}

// jobQuery reads the filters that the page and the API have for jobs.
func (f *form) jobQuery() jobs.JobQuery {
	query := jobs.JobQuery{
		Search: f.text("search"), Group: f.text("group"), Apps: f.all("app"), Failing: scalar[bool](f, "failing"),
		After: f.Get("after"), Limit: f.natural("limit"),
	}
	if f.text("paused") != "" {
		query.Paused = new(scalar[bool](f, "paused"))
	}
	return query
}
