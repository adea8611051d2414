// Package jobfile reads and writes the files of jobs and calendars that
// "punctual jobs apply" takes and "punctual jobs export" prints.
package jobfile

import (
	"bufio"
	"errors"
	"io"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

// File is what a job file holds. As JSON, it is also the body of the call that applies it.
type File struct {
	Calendars []jobs.Calendar `json:"calendars,omitempty"`
	Jobs      []jobs.Job      `json:"jobs"`
}

// The keys of a file's lists.
const (
	calendarsKey = "calendars"
	jobsKey      = "jobs"
)

// WriteJSON writes the file as compact JSON, in little memory.
func (f File) WriteJSON(w io.Writer) error {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(`{"` + calendarsKey + `":`) // Flush reports any error
	calendarsErr := document.WriteJSONList(out, f.Calendars)
	_, _ = out.WriteString(`,"` + jobsKey + `":`)
	jobsErr := document.WriteJSONList(out, f.Jobs)
	_ = out.WriteByte('}')
	return errors.Join(calendarsErr, jobsErr, out.Flush())
}

// Write writes YAML that [Set.Read] reads back.
func Write(w io.Writer, file File) error {
	out := bufio.NewWriter(w)
	if len(file.Calendars) > 0 {
		if err := document.WriteList(out, calendarsKey, file.Calendars); err != nil {
			return err
		}
	}
	if err := document.WriteList(out, jobsKey, file.Jobs); err != nil {
		return err
	}
	return out.Flush()
}
