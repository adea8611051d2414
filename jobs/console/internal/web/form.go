package web

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

// Form is what was typed into a form or a query, and what is wrong with it.
type Form struct {
	url.Values
	Problems map[string]string // by field
}

func NewForm(values url.Values) *Form {
	f := &Form{Values: values, Problems: map[string]string{}}
	for field, given := range values {
		if slices.ContainsFunc(given, func(v string) bool { return !utf8.ValidString(v) || strings.Contains(v, "\x00") }) {
			f.Refuse(field, "must be UTF-8 text")
		}
	}
	return f
}

// Refuse notes a problem of a field. A field keeps the first that it is given.
func (f *Form) Refuse(field, problem string) {
	f.Problems[field] = cmp.Or(f.Problems[field], problem)
}

// Err returns the problems as field errors, or nil.
func (f *Form) Err() error {
	var all []error
	for _, field := range slices.Sorted(maps.Keys(f.Problems)) {
		all = append(all, &jobs.FieldError{Field: field, Problem: f.Problems[field]})
	}
	return errors.Join(all...)
}

func (f *Form) Text(field string) string { return strings.TrimSpace(f.Get(field)) }

// All returns the values of a repeated field that are not blank, or nil.
func (f *Form) All(field string) (values []string) {
	for _, value := range f.Values[field] {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// Scalar reads a field in the same spellings as a file of jobs takes. A blank field is the zero value.
func Scalar[T bool | int | int64 | jobs.Duration | jobs.Rate](f *Form, field string) (value T) {
	if err := document.SetScalar(&value, f.Get(field)); err != nil {
		f.Refuse(field, err.Error())
	}
	return value
}

// Natural reads a whole number that cannot be negative.
func (f *Form) Natural(field string) int {
	n := Scalar[int](f, field)
	if n < 0 {
		f.Refuse(field, "must not be negative")
	}
	return n
}

// RunQuery reads the filters that the page and the API have for runs.
func (f *Form) RunQuery(readRange RangeReader) jobs.RunQuery {
	query := jobs.RunQuery{
		Job: f.Text("job"), Apps: f.All("app"), Tenant: f.Text("tenant"), NotRerun: Scalar[bool](f, "notRerun"),
		After: f.Get("after"), Limit: f.Natural("limit"),
	}
	query.From, query.To = readRange("from", "to")
	query.EndedFrom, query.EndedTo = readRange("endedFrom", "endedTo")
	for _, name := range strings.FieldsFunc(strings.Join(f.All("state"), ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		state := jobs.State(strings.ToLower(name))
		if !slices.Contains(jobs.States(), state) {
			f.Refuse("state", fmt.Sprintf("%.40q is not one of %v", name, jobs.States()))
		}
		query.States = append(query.States, state)
	}
	return query
}

// JobQuery reads the filters that the page and the API have for jobs.
func (f *Form) JobQuery() jobs.JobQuery {
	query := jobs.JobQuery{
		Search: f.Text("search"), Group: f.Text("group"), Apps: f.All("app"), Failing: Scalar[bool](f, "failing"),
		Ended: Scalar[bool](f, "ended"),
		After: f.Get("after"), Limit: f.Natural("limit"),
	}
	if f.Text("paused") != "" {
		query.Paused = new(Scalar[bool](f, "paused"))
	}
	return query
}

// AuditQuery reads the filters that the page and the API have for the audit trail.
func (f *Form) AuditQuery(readRange RangeReader) ops.AuditQuery {
	query := ops.AuditQuery{User: f.Text("user"), Job: f.Text("job"), Search: f.Text("search"), After: f.Get("after"), Limit: f.Natural("limit")}
	query.From, query.To = readRange("from", "to")
	return query
}
