package cron_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

// A vector is an answer recorded from Quartz, Spring or cronsim.
type vector struct {
	Dialect          cron.Dialect
	Expr, Zone, Note string
	After            time.Time
	Next, Oracle     []string
}

func vectors(t *testing.T, name string) []vector {
	t.Helper()
	dir := os.Getenv("PUNCTUAL_SHARED")
	if dir == "" {
		t.Skip("PUNCTUAL_SHARED does not name a folder of recorded answers")
	}
	data, err := os.ReadFile(filepath.Join(dir, "cron", name+".jsonl"))
	require.NoError(t, err)
	var all []vector
	for line := range bytes.Lines(data) {
		var v vector
		require.NoError(t, json.Unmarshal(line, &v))
		all = append(all, v)
	}
	require.NotEmpty(t, all)
	return all
}

func TestRecordedAnswers(t *testing.T) {
	for _, name := range []string{"agree", "dst", "disagree"} {
		t.Run(name, func(t *testing.T) {
			for _, v := range vectors(t, name) {
				want := v.Next
				if strings.HasPrefix(v.Note, "doubtful") {
					want = v.Oracle // where the manual is unclear, we do what Spring does
				}
				loc := zone(t, v.Zone)
				e, err := cron.Parse(v.Expr, cron.WithDialect(v.Dialect), cron.WithLocation(loc))
				if !assert.NoError(t, err) {
					continue
				}
				assert.Equal(t, want, firings(e, v.After, 5), "%s %q in %s after %v", v.Dialect, v.Expr, v.Zone, v.After)
				assert.Equal(t, want, firings(parse(t, e.String()), v.After, 5), "read back from %q", e)

				if e, err = cron.Parse(v.Expr); !errors.Is(err, cron.ErrAmbiguous) && assert.NoError(t, err) {
					assert.Equal(t, want, firings(e, v.After.In(loc), 5), "%s %q taken for %s", v.Dialect, v.Expr, e.Dialect())
				}
			}
		})
	}
}

func TestRecordedRefusals(t *testing.T) {
	for _, v := range vectors(t, "invalid") {
		_, err := cron.Parse(v.Expr, cron.WithDialect(v.Dialect))
		assert.ErrorIs(t, err, timeutil.ErrInvalid, "%s %q", v.Dialect, v.Expr)
	}
}
