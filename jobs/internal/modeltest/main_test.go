package modeltest

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/internal/pgtest"
	_ "github.com/punctual/punctual/internal/seeded"
	"github.com/punctual/punctual/internal/simtime"
)

var ctx = context.Background()

// stepsPerTrial is enough for lines to form and for flows to end.
const stepsPerTrial = 80

func TestMain(m *testing.M) {
	// These are defaults, as the command line is parsed later. A trial does not shrink.
	_ = flag.Set("rapid.checks", "4")
	_ = flag.Set("rapid.shrinktime", "0s")
	_ = flag.Set("rapid.nofailfile", "true")
	simtime.StuckAfter = time.Minute // a step holds up the clock while it works on the database
	code := pgtest.Main(m)
	if err := goleak.Find(); code == 0 && err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func TestSQLiteFollowsTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(draws *rapid.T) {
		t := &journal{T: draws, test: t}
		dir, err := os.MkdirTemp("", "modeltest")
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
		runTrial(t, filepath.Join(dir, "jobs.db"))
	})
}

func TestPostgreSQLFollowsTheModel(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	db, err := sql.Open("pgx", url)
	require.NoError(t, err)
	defer db.Close()
	rapid.Check(t, func(draws *rapid.T) {
		t := &journal{T: draws, test: t}
		_, err := db.ExecContext(ctx, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
		require.NoError(t, err)
		runTrial(t, url)
	})
}
