package sqlstore

import (
	"fmt"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs/internal/storage"
)

func TestLookalikesAreRefusedByName(t *testing.T) {
	for target, want := range map[string]string{
		"":                                   "is empty",
		":memory:":                           "in memory",
		"u:secret@tcp(db)/app":               "MySQL",
		"u:se/cret@tcp(db:3306)/app?tls=1":   "MySQL",
		"u:secret@unix(/run/mysql.sock)/app": "MySQL",
		"u:secret@/app":                      "MySQL",
		"mysql://user:secret@db/x":           `"mysql" URLs`,
		"jdbc:postgresql://db/app":           `"jdbc:postgresql" URLs`,
		"sqlite:///jobs.db":                  `"sqlite" URLs`,
		"sqlite:jobs.db":                     "SQLite URI",
		"file:jobs.db?cache=shared":          "SQLite URI",
		"jobs.db?_pragma=x":                  "driver options",
		"/var/lib/jobs.db?mode=rwc":          "driver options",
		"Host=db;Password=secret":            "connection string",
		"host=db;user id=u;password=secret":  "connection string",
		"Data Source=jobs.db":                "connection string",
		"$DATABASE_URL":                      "no shell has expanded",
		"~/jobs.db":                          "no shell has expanded",
		`"postgres://u:secret@db/app"`:       "in quotes",
		"postgres:/u:secret@db/app":          "address of a server",
		"u:secret@db/app":                    "address of a server",
		"db.example.com:5432/app":            "address of a server",
		"localhost:5432":                     "address of a server",
	} {
		_, _, err := parseTarget(target)
		require.ErrorContains(t, err, want, target)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestTargetsFindTheirDatabase(t *testing.T) {
	for target, want := range map[string]*dialect{
		"host=db user=u database=d": postgres, " dbname = app\r\n": postgres, "user=u password='a;b=c'": postgres,
		"service=jobs": postgres, "POSTGRESQL://db/app": postgres,
		"jobs.db": sqlite, "data/a=b/jobs@2.db": sqlite, "./a:b.db": sqlite, "/srv/u@host/what?.db": sqlite, "../jobs": sqlite,
	} {
		got, _, err := parseTarget(target)
		require.NoError(t, err, target)
		assert.Same(t, want, got, target)
	}
}

func TestBadTargetsLeaveNoFile(t *testing.T) {
	dir := t.TempDir()
	for target, want := range map[string]string{
		dir: "is a directory", dir + "/jobs.db?_pragma=x": "driver options",
		"postgres://user:secret@db:port/x": "cannot parse", "port=none password=secret": "cannot parse",
	} {
		_, err := Open(ctx, target)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, files)
}

func TestKeywordsReachPostgreSQL(t *testing.T) {
	url := pgtest.URL(t)
	c, err := pgx.ParseConfig(url)
	require.NoError(t, err)
	store := open(t, fmt.Sprintf("host=%s port=%d user=%s password=%s database=%s", c.Host, c.Port, c.User, c.Password, c.Database))
	assert.Equal(t, storage.Of(open(t, url)).Identity(), storage.Of(store).Identity())
}
