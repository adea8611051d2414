package jobfile

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

// Set is the jobs and calendars of some files. It remembers where each was written.
type Set struct {
	File
	decoder        document.Decoder // shared, as the limits are for all the files of one apply
	sources        []*source
	jobPlaces      map[string]place // by name
	calendarPlaces map[string]place
}

// A source is a file's text. [Set.Locate] parses it again, since keeping the parsed
// form would take many times the memory.
type source struct {
	name string
	text []byte
}

type place struct {
	source *source
	line   int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.source.name, p.line) }

// Read adds what one file holds. Each of its documents is an object with lists of
// "jobs" and "calendars", a bare list of jobs, or one job. Each complaint starts
// with the file's name and a line.
func (s *Set) Read(name string, r io.Reader) error {
	text, err := document.Load(r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if s.sources == nil {
		s.jobPlaces, s.calendarPlaces = map[string]place{}, map[string]place{}
	}
	file := &reading{Set: s, source: &source{name, text}}
	s.sources = append(s.sources, file.source)
	before := len(s.Jobs) + len(s.Calendars)

	switch err := file.scan(file.addJob, file.addCalendar); {
	case errors.Is(err, errEnoughProblems):
	case err != nil:
		return errors.Join(append(file.problems, err)...)
	case len(file.problems) == 0 && len(s.Jobs)+len(s.Calendars) == before:
		return fmt.Errorf("%s: there are no jobs in it", name)
	}
	return errors.Join(file.problems...)
}

// Take returns the jobs and calendars and removes them from the set, so that their
// memory can be freed once they are sent. [Set.Locate] still works afterwards.
func (s *Set) Take() File {
	file := s.File
	s.File = File{}
	return file
}

// A reading is the state of one call of [Set.Read].
type reading struct {
	*Set
	*source
	problems []error
}

var errEnoughProblems = errors.New("enough problems")

func (r *reading) addJob(node *document.Node) error {
	var job jobs.Job
	err := r.decoder.Decode(node, &job)
	accepted, err := r.admit("job", job.Name, node, r.jobPlaces, err)
	if accepted {
		r.Jobs = append(r.Jobs, job)
	}
	if len(r.Jobs) > document.MaxItems {
		return fmt.Errorf("%w: more than %d jobs", document.ErrTooLarge, document.MaxItems)
	}
	return err
}

func (r *reading) addCalendar(node *document.Node) error {
	var calendar jobs.Calendar
	err := r.decoder.Decode(node, &calendar)
	accepted, err := r.admit("calendar", calendar.Name, node, r.calendarPlaces, err)
	if accepted {
		r.Calendars = append(r.Calendars, calendar)
	}
	return err
}

// admit decides whether a decoded job or calendar joins the set: it must have
// decoded cleanly, and have a name that is not taken. Otherwise its problems go
// to r.problems. An error means that reading must stop.
func (r *reading) admit(kind, name string, node *document.Node, places map[string]place, decoding error) (accepted bool, _ error) {
	name = strings.TrimSpace(name)
	problems := document.Errors[*document.Problem](decoding)
	switch first, twice := places[name]; {
	case decoding != nil && problems == nil:
		return false, decoding
	case decoding == nil && name == "":
		problems = append(problems, &document.Problem{Field: "name", Line: node.Line, Text: "is required"})
	case twice:
		problems = append(problems, &document.Problem{Field: "name", Line: node.Line, Text: fmt.Sprintf("is also the name of the %s at %s", kind, first)})
	case decoding == nil:
		places[name] = place{r.source, node.Line}
		return true, nil
	}
	subject := ""
	if name != "" {
		subject = fmt.Sprintf("%s %.200q: ", kind, name)
	}
	for _, problem := range problems {
		r.problems = append(r.problems, fmt.Errorf("%s: %s%w", place{r.source, problem.Line}, subject, problem))
	}
	if len(r.problems) >= document.MaxProblems {
		return false, errEnoughProblems
	}
	return false, nil
}

// scan parses the file, and calls job or calendar with the node of each.
func (f *source) scan(job, calendar func(*document.Node) error) error {
	lists := func(key string) func(*document.Node) error {
		switch {
		case key == "" || document.Fold(key) == jobsKey:
			return job
		case document.Fold(key) == calendarsKey:
			return calendar
		}
		return nil
	}
	err := document.Scan(f.text, lists, func(root *document.Node) error {
		if document.IsList(root) {
			return nil
		}
		hasLists, err := checkKeys(root)
		if hasLists {
			return err
		}
		return job(root)
	})
	if problem, ok := errors.AsType[*document.Problem](err); ok {
		return fmt.Errorf("%s: %w", place{f, problem.Line}, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

// checkKeys reports whether a document has the key "jobs" or "calendars". If it
// has, first is the first fault in its keys. If not, the document is one job.
func checkKeys(root *document.Node) (hasLists bool, first error) {
	seen := map[string]bool{}
	for _, pair := range document.Pairs(document.WithoutAnchorKeys(root)) {
		key, problem := document.Fold(pair.Key.Value), ""
		switch {
		case key != jobsKey && key != calendarsKey:
			problem = `cannot stand beside "jobs" or "calendars": only keys that start with x- can`
		case seen[key]:
			problem = "is given twice"
		case !document.IsList(pair.Value) && !document.IsNull(pair.Value):
			problem = `must be a list, with "- " before each entry`
		}
		seen[key] = true
		if problem != "" && first == nil {
			first = &document.Problem{Field: fmt.Sprintf("%.60s", pair.Key.Value), Line: pair.Key.Line, Text: problem}
		}
	}
	return seen[jobsKey] || seen[calendarsKey], first
}
