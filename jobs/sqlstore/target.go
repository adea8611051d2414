package sqlstore

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	urlScheme = regexp.MustCompile(`^([\w+.:-]{1,30})://`)
	// libpqKeyword starts a connection string such as "host=db user=app".
	libpqKeyword = regexp.MustCompile(`^(host|hostaddr|port|user|password|passfile|dbname|database|service|ssl[a-z]+|` +
		`search_path|application_name|connect_timeout|target_session_attrs|options)\s*=`)
)

// lookalikes are what people give for a database that would otherwise become a
// new SQLite file. Each replica would then have its own, and run every job.
var lookalikes = []struct {
	pattern *regexp.Regexp
	name    string
}{
	{regexp.MustCompile(`^$`), "is empty"},
	{regexp.MustCompile(`^:memory:`), "is in memory, where nothing would last"},
	{regexp.MustCompile(`@(tcp[46]?|unix)\(|^[^./][^/]*@/`), "is a MySQL data source name"},
	{regexp.MustCompile(`(?i)^(file|sqlite3?):`), "is a SQLite URI"},
	{regexp.MustCompile(`\?\w+=`), "is a path with driver options"},
	{regexp.MustCompile(`^\w[\w ]*=|dbname=|password=`), "is a connection string, but not PostgreSQL's (host=db user=app dbname=app)"},
	{regexp.MustCompile(`^[$~]`), "starts with a $ or ~ that no shell has expanded"},
	{regexp.MustCompile(`^["']`), "is in quotes"},
	{regexp.MustCompile(`^[^./\\][^/\\]*[:@]|^:`), "looks like the address of a server"},
}

// parseTarget tells PostgreSQL from a SQLite file. Its errors never quote the
// target, which may hold a password.
func parseTarget(target string) (d *dialect, address string, err error) {
	target = strings.TrimSpace(target)
	if match := urlScheme.FindStringSubmatch(target); match != nil {
		scheme := strings.ToLower(match[1])
		if scheme != "postgres" && scheme != "postgresql" {
			return nil, "", fmt.Errorf("sqlstore: %q URLs are not supported: %s", scheme, targetAdvice)
		}
		return postgres, scheme + target[len(scheme):], nil
	}
	if libpqKeyword.MatchString(target) && !semicolonPair.MatchString(target) {
		return postgres, target, nil
	}
	path := target
	if volume := filepath.VolumeName(target); volume != "" {
		path = "/" + target[len(volume):]
	}
	for _, lookalike := range lookalikes {
		if lookalike.pattern.MatchString(path) {
			return nil, "", errors.New("sqlstore: the database's name " + lookalike.name + ": " + targetAdvice)
		}
	}
	return sqlite, target, nil
}

// semicolonPair marks the connection strings of .NET and ODBC.
var semicolonPair = regexp.MustCompile(`^\w+\s*=[^\s']*;\s*\w[\w ]*=`)

const targetAdvice = "give a plain file path, such as ./jobs.db, or a postgres:// URL"
