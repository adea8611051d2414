package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/punctual/punctual/internal/human"
)

// zoneForJobs reads --zone. It never returns [time.Local]: a stored job must name its
// zone, because the center may run in another one.
func zoneForJobs(name string) (*time.Location, error) {
	if strings.TrimSpace(name) == "" || strings.EqualFold(strings.TrimSpace(name), "local") {
		return machineZone()
	}
	zone, err := human.Zone(name)
	if err != nil {
		return nil, fmt.Errorf("--zone %w", err)
	}
	return zone, nil
}

// machineZone finds the name of this machine's zone. Package time only calls it "Local".
func machineZone() (*time.Location, error) {
	name := strings.TrimPrefix(os.Getenv("TZ"), ":")
	if name == "" || name == "/etc/localtime" {
		var err error
		name, err = os.Readlink("/etc/localtime")
		if _, offset := time.Now().Zone(); errors.Is(err, fs.ErrNotExist) && offset == 0 {
			return time.UTC, nil
		}
	}
	if _, inDatabase, found := strings.Cut(name, "zoneinfo/"); found {
		name = inDatabase
	}
	// Only a name of the zone database will do. In TZ, an offset such as UTC+8 means west
	// of Greenwich, and human.Zone would read it as east.
	if _, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" {
		return human.Zone(name)
	}
	return nil, errors.New("cannot tell the name of this machine's time zone: give --zone, as in Europe/Berlin")
}
