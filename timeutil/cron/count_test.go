package cron_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/timeutil/cron"
)

func TestCountAgreesWithNext(t *testing.T) {
	changes := map[string]string{ // days on which a zone moves its clocks
		"2027-03-28": "Europe/Berlin", "2027-10-31": "Europe/Berlin", "2027-04-04": "Australia/Lord_Howe",
		"2018-11-04": "America/Sao_Paulo", "2018-02-18": "America/Sao_Paulo", "2011-12-30": "Pacific/Apia", "2028-02-29": "UTC",
	}
	expressions := []string{"*/20 * * * * *", "5,10 */7 1-3 * * *", "30 2 * * *", "*/10 0,23 * * *", "*/15 * * * SAT", "*/5 23 * * SAT", "@every 7m"}
	for day, name := range changes {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		midnight, err := time.ParseInLocation(time.DateOnly, day, zone)
		require.NoError(t, err)
		rapid.Check(t, func(t *rapid.T) {
			expression, err := cron.Parse(rapid.SampledFrom(expressions).Draw(t, "expression"))
			require.NoError(t, err)
			after := midnight.Add(time.Duration(rapid.Int64Range(int64(-30*time.Hour), int64(5*time.Hour)).Draw(t, "after")))
			until := midnight.Add(time.Duration(rapid.IntRange(-60, 30*60).Draw(t, "until")) * time.Minute)
			want := 0
			for at := expression.Next(after); !at.After(until); at = expression.Next(at) {
				want++
			}
			require.Equal(t, want, expression.Count(after, until))
		})
	}
}
