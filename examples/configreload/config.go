package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/cron"
)

// decode turns the file into tasks. say makes the body that prints a message.
func decode(data []byte, say func(message string) facade.Task) ([]facade.Spec, error) {
	var file struct {
		Tasks map[string]struct{ Schedule, Message string }
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil {
		return nil, fmt.Errorf("want YAML with tasks, each with a schedule and a message: %w", err)
	}
	if file.Tasks == nil { // more likely half a file than a wish to cancel everything
		return nil, errors.New(`tasks is missing; to have none, write "tasks: {}"`)
	}
	var specs []facade.Spec
	for _, name := range slices.Sorted(maps.Keys(file.Tasks)) {
		task := file.Tasks[name]
		if task.Message == "" {
			return nil, fmt.Errorf("task %q: message is missing or empty", name)
		}
		rule, err := cron.Parse(task.Schedule)
		if err != nil {
			return nil, fmt.Errorf("task %q: %w", name, err)
		}
		specs = append(specs, facade.Spec{Name: name, Rule: rule, Task: say(task.Message)})
	}
	return specs, nil
}
