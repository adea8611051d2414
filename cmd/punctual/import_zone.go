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

// zoneForJobs reads --zone. Stored jobs need a zone with a name, which "Local" is not.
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

// machineZone is [time.Local] under its name, which package time does not tell.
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
	// TZ=UTC+8 lies west, unlike the same text typed after --zone.
	if _, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" {
		return human.Zone(name)
	}
	return nil, errors.New("cannot tell the name of this machine's time zone: give --zone, as in Europe/Berlin")
}
