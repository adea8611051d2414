package main

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/punctual/punctual/timeutil/cron"
)

type config struct {
	message  string
	schedule *cron.Expression
}

// decode refuses all that the program could not use, so that a mistake in the
// file leaves the last good config in force.
func decode(data []byte, now time.Time) (config, error) {
	var file struct{ Message, Schedule string }
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil {
		return config{}, fmt.Errorf("want YAML with a message and a schedule: %w", err)
	}
	switch {
	case file.Message == "":
		return config{}, errors.New("message is missing or empty")
	case file.Schedule == "":
		return config{}, errors.New("schedule is missing or empty")
	}
	schedule, err := cron.Parse(file.Schedule)
	if err != nil {
		return config{}, err
	}
	if schedule.Next(now).IsZero() {
		return config{}, fmt.Errorf("schedule %q never fires", schedule)
	}
	return config{file.Message, schedule}, nil
}
