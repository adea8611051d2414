package cron_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

func zone(t require.TestingT, name string) *time.Location {
	loc, err := time.LoadLocation(name)
	require.NoError(t, err)
	return loc
}

func parse(t testing.TB, expr string, opts ...cron.Option) *cron.Expression {
	t.Helper()
	e, err := cron.Parse(expr, opts...)
	require.NoError(t, err)
	return e
}

func instant(t testing.TB, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return at
}

func firings(rule timeutil.Rule, after time.Time, n int) []string {
	texts := []string{}
	for _, at := range timeutil.NextN(rule, after, n) {
		texts = append(texts, at.Format(time.RFC3339))
	}
	return texts
}
