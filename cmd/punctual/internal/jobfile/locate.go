package jobfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

// calendarField matches the field of a complaint about a calendar, such as
// calendars[2].dates[0].
var calendarField = regexp.MustCompile(`^calendars\[(\d+)\]\.?(.*)`)

// Locate puts a file and a line before each of a center's complaints about the set.
func (s *Set) Locate(refused []*jobs.FieldError) error {
	shown := refused[:min(len(refused), document.MaxProblems)]
	located := make([]error, len(shown))
	for i, problem := range shown {
		located[i] = problem
	}
	// A complaint names a job by its name, but a calendar by its index in the request.
	// Parsing the files again gives the calendars in that same order.
	calendarCount := 0
	for _, file := range s.sources {
		locate := func(i int, field string, node *document.Node, target any) {
			located[i] = fmt.Errorf("%s: %w", place{file, document.LineOf(field, node, target)}, shown[i])
		}
		_ = file.scan(func(node *document.Node) error {
			var job jobs.Job
			_ = new(document.Decoder).Decode(node, &job) // Read has decoded it without an error
			for i, problem := range shown {
				if strings.TrimSpace(problem.Job) == strings.TrimSpace(job.Name) {
					locate(i, problem.Field, node, new(jobs.Job))
				}
			}
			return nil
		}, func(node *document.Node) error {
			for i, problem := range shown {
				if match := calendarField.FindStringSubmatch(problem.Field); slices.Index(match, strconv.Itoa(calendarCount)) == 1 {
					locate(i, match[2], node, new(jobs.Calendar))
				}
			}
			calendarCount++
			return nil
		})
	}
	if len(refused) > len(shown) {
		located = append(located, fmt.Errorf("and %d more", len(refused)-len(shown)))
	}
	return errors.Join(located...)
}
