package crontab

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

// Cron names a cron program. The two here read the same crontab differently.
type Cron string

// The crons whose rules are known.
const (
	Debian Cron = "debian" // the package cron of Debian and Ubuntu
	Cronie Cron = "cronie" // of Red Hat, Fedora, SUSE and Arch
)

// ParseCron reads the name of a cron.
func ParseCron(name string) (Cron, error) {
	cron := Cron(strings.ToLower(strings.TrimSpace(name)))
	if cron != Debian && cron != Cronie {
		return "", fmt.Errorf("must be %s or %s", Debian, Cronie)
	}
	return cron, nil
}

func (c Cron) String() string {
	if c == Debian {
		return "Debian's cron"
	}
	return "cronie"
}

// onlyInCronie matches lines that mean something to cronie alone.
var onlyInCronie = regexp.MustCompile(`(?m)^[ \t]*((CRON_TZ|RANDOM_DELAY)[ \t]*=|-[\d*@]|([\d*,/-]+[ \t]+)*\d*~)`)

// cronOf says whose rules to follow for a file. Unless the user has said, it is this
// machine's cron. But a loose file may come from elsewhere, and its lines may show that.
func (o Options) cronOf(file File) Cron {
	switch {
	case o.Cron != "":
		return o.Cron
	case file.Place == Loose && onlyInCronie.MatchString(file.Text):
		return Cronie
	case exists("/etc/debian_version") && !exists("/usr/sbin/crond"):
		return Debian
	}
	return Cronie
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
