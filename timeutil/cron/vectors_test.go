package cron_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/internal/outside"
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
	return outside.Lines[vector](t, "cron/"+name+".jsonl")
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
