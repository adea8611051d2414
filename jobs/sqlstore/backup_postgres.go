package sqlstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

func dumpPostgres(ctx context.Context, address, file string) error {
	schema, hasTables, err := findTables(ctx, address)
	if err != nil {
		return err
	}
	if !hasTables {
		return errNoTables
	}
	return writeWhole(file, func(draft string) error {
		args := []string{"--format=custom", "--file=" + draft}
		if schema != "public" {
			args = append(args, "--schema="+pgx.Identifier{schema}.Sanitize())
		}
		return runPostgresTool(ctx, "pg_dump", address, args...)
	})
}

// restorePostgres never replaces tables, so it cannot lose data or pull any from under
// a center.
func restorePostgres(ctx context.Context, address, file string) error {
	contents, err := runTool(exec.CommandContext(ctx, "pg_restore", "--list", "--", file))
	if err != nil {
		return err
	}
	if !bytes.Contains(contents, []byte(versionTable)) {
		return errNoTables
	}
	if _, hasTables, err := findTables(ctx, address); err != nil {
		return err
	} else if hasTables {
		return errors.New("the database already has Punctual's tables: restore into a new, empty one")
	}
	if err := runPostgresTool(ctx, "pg_restore", address, "--no-owner", "--single-transaction", "--", file); err != nil {
		return err
	}
	if err := markPostgresCopy(ctx, address); err != nil {
		return fmt.Errorf("the dump is restored, but its tables cannot be marked as a copy; check the search_path: %w", err)
	}
	return nil
}

// markPostgresCopy is for a dump of an earlier release, which names no home, and for a
// new server that happens to give the tables their old numbers.
func markPostgresCopy(ctx context.Context, address string) error {
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, markAsCopy)
	return err
}

// findTables returns the schema that a store would use, and whether its tables are there.
func findTables(ctx context.Context, address string) (schema string, exist bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return "", false, err
	}
	defer conn.Close(ctx)
	query := "SELECT coalesce(current_schema(), ''), (" + postgres.countTables + ") > 0"
	err = conn.QueryRow(ctx, query, versionTable).Scan(&schema, &exist)
	return schema, exist, err
}

// runPostgresTool runs one of PostgreSQL's client programs on the database at address.
func runPostgresTool(ctx context.Context, program, address string, args ...string) error {
	config, err := pgconn.ParseConfig(address)
	if err != nil {
		return err
	}
	// The programs refuse an address that has a server's setting, such as search_path.
	// The password goes in the environment, since every user can read a command line.
	for name := range config.RuntimeParams {
		if name != "options" {
			address = withoutParameter(address, name)
		}
	}
	address = urlPassword.ReplaceAllString(withoutParameter(address, "password"), "$1@")
	cmd := exec.CommandContext(ctx, program, slices.Concat([]string{"--no-password", "--dbname=" + address}, args)...)
	cmd.Env = append(os.Environ(), "PGPASSWORD="+config.Password)
	_, err = runTool(cmd)
	return err
}

var urlPassword = regexp.MustCompile(`^(\w+://[^:@/?]*):[^/?]*@`)

// withoutParameter removes a parameter from a URL, or from a string such as "host=db user=app".
func withoutParameter(address, name string) string {
	if !urlScheme.MatchString(address) {
		pair := regexp.MustCompile(`(^|\s)` + regexp.QuoteMeta(name) + `\s*=\s*('(\\.|[^'\\])*'|\S*)`)
		return pair.ReplaceAllString(address, "")
	}
	base, query, _ := strings.Cut(address, "?")
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	return base + "?" + strings.Join(pairs, "&")
}

// runTool returns what a program prints, or an error with what it complained of.
func runTool(cmd *exec.Cmd) ([]byte, error) {
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s (%w)", bytes.TrimSpace(exit.Stderr), err)
	}
	return output, err
}
