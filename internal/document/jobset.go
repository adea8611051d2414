package document

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/punctual/punctual/jobs"
)

// JobSet is the jobs of some files. It remembers where each was written.
type JobSet struct {
	Jobs   []jobs.Job
	places map[string]place // by the job's name
}

type place struct {
	file string
	node *yaml.Node
}

// Read adds the jobs of one file: an object with a list of "jobs", a bare
// list, or one job. Each complaint starts with the file's name and a line.
func (s *JobSet) Read(file string, r io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return err
	}
	if len(data) > MaxSize {
		return fmt.Errorf("%s: larger than %d MiB: split it", file, MaxSize>>20)
	}
	roots, err := parse(data)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}

	var (
		decoder  Decoder
		problems []error
		before   = len(s.Jobs)
	)
	for _, root := range roots {
		nodes, err := jobNodes(root)
		if err != nil {
			return fmt.Errorf("%s:%w", file, err)
		}
		for _, node := range nodes {
			err := s.add(&decoder, place{file, node})
			if errors.Is(err, errTooManyValues) {
				return fmt.Errorf("%s: %w", file, err)
			}
			if err != nil {
				if problems = append(problems, err); len(problems) == maxProblems {
					return errors.Join(problems...)
				}
			}
		}
	}
	if len(problems) == 0 && len(s.Jobs) == before {
		return fmt.Errorf("%s: there are no jobs in it", file)
	}
	return errors.Join(problems...)
}

func jobNodes(root *yaml.Node) ([]*yaml.Node, error) {
	if root.Kind == yaml.SequenceNode {
		return root.Content, nil
	}
	var list, stray *yaml.Node
	for i := 0; i < len(root.Content); i += 2 {
		switch key := root.Content[i]; {
		case fold(key.Value) == "jobs" && list == nil:
			list = resolve(root.Content[i+1])
		case stray == nil && !strings.HasPrefix(key.Value, "x-"): // those hold YAML anchors
			stray = key
		}
	}
	switch {
	case list == nil:
		return []*yaml.Node{root}, nil
	case stray != nil:
		return nil, fmt.Errorf(`%d: %.60q cannot stand beside "jobs": only keys that start with x- can`, stray.Line, stray.Value)
	case list.Kind != yaml.SequenceNode && !isNull(list):
		return nil, fmt.Errorf(`%d: jobs: must be a list, with "- " before each job`, list.Line)
	}
	return list.Content, nil
}

func (s *JobSet) add(decoder *Decoder, at place) error {
	var job jobs.Job
	err := decoder.Decode(at.node, &job)
	name := strings.TrimSpace(job.Name)
	refused := FieldErrors(err)
	switch first, twice := s.places[name]; {
	case err != nil && refused == nil:
		return err
	case err == nil && name == "":
		refused = append(refused, &jobs.FieldError{Field: "name", Problem: "is required"})
	case twice:
		refused = append(refused, &jobs.FieldError{Field: "name", Problem: fmt.Sprintf("is also the name of the job at %s:%d", first.file, first.node.Line)})
	case err == nil:
		if s.places == nil {
			s.places = map[string]place{}
		}
		s.Jobs, s.places[name] = append(s.Jobs, job), at
	}
	located := make([]error, len(refused))
	for i, problem := range refused {
		problem.Job = name
		located[i] = at.locate(problem)
	}
	return errors.Join(located...)
}

// Locate puts a file and a line before each complaint about the jobs.
func (s *JobSet) Locate(refused []*jobs.FieldError) error {
	var located []error
	for i, problem := range refused {
		if i == maxProblems {
			located = append(located, fmt.Errorf("and %d more", len(refused)-i))
			break
		}
		if at, ok := s.places[strings.TrimSpace(problem.Job)]; ok {
			located = append(located, at.locate(problem))
		} else {
			located = append(located, problem)
		}
	}
	return errors.Join(located...)
}

// locate finds the line of the field, or else of what most nearly contains it.
func (p place) locate(problem *jobs.FieldError) error {
	line, longest := p.node.Line, 0
	finder := Decoder{visit: func(field string, at int) {
		rest, within := strings.CutPrefix(problem.Field, field)
		if within && len(field) >= longest && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			line, longest = at, len(field)
		}
	}}
	_ = finder.Decode(p.node, new(jobs.Job))
	return fmt.Errorf("%s:%d: %w", p.file, line, problem)
}
