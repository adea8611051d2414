package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func runNext(t *testing.T, args ...string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	status = run(t.Context(), append([]string{"next"}, args...), &out, &errs)
	return out.String(), errs.String(), status
}

func TestNextMarksDaylightSaving(t *testing.T) {
	out, _, status := runNext(t, "30 2 * * *", "--zone", "America/New_York", "--from", "2027-03-13", "-n", "2")
	assert.Zero(t, status)
	assert.Equal(t, `at 02:30, every day
dialect unix, zone America/New_York
  2027-03-13T02:30:00-05:00  Sat
  2027-03-14T03:00:00-04:00  Sun  moved by daylight saving: the clock jumps from 02:00 to 03:00
`, out)

	out, _, _ = runNext(t, "TZ=America/New_York @hourly", "--from", "2027-11-06 23:30", "-n", "4")
	assert.Contains(t, out, `
  2027-11-07T00:00:00-04:00  Sun
  2027-11-07T01:00:00-04:00  Sun  daylight saving repeats this time: first pass
  2027-11-07T01:00:00-05:00  Sun  daylight saving repeats this time: second pass
  2027-11-07T02:00:00-05:00  Sun
`)
}

func TestNextFromASkippedTime(t *testing.T) {
	out, _, _ := runNext(t, "*/20 * * * *", "--zone", "America/Sao_Paulo", "--from", "2018-11-04", "-n", "1")
	assert.Contains(t, out, "2018-11-04T01:20:00-02:00")
}

func TestNextStartsNow(t *testing.T) {
	before := time.Now()
	out, _, _ := runNext(t, "* * * * * *", "--json")
	var f forecast
	require.NoError(t, json.Unmarshal([]byte(out), &f))
	require.Len(t, f.Next, 5)
	first, err := time.Parse(time.RFC3339, f.Next[0].Time)
	require.NoError(t, err)
	assert.WithinRange(t, first, before, time.Now().Add(time.Second))
}

func TestNextAsJSON(t *testing.T) {
	out, _, status := runNext(t, "0 0 20 19 8 ? 2029", "--zone", "UTC", "--from", "2027-01-01T00:00:00+01:00", "--json")
	assert.Zero(t, status)
	assert.JSONEq(t, `{"expression":"0 0 20 19 8 ? 2029","description":"at 20:00, on day 19 of the month, in August, in 2029",
		"dialect":"quartz","zone":"UTC","next":[{"time":"2029-08-19T20:00:00Z","moved":false}],"ends":true}`, out)
}

func TestNextShowsBothReadings(t *testing.T) {
	out, errs, status := runNext(t, "0 0 9 ? * 2")
	assert.Equal(t, 1, status)
	assert.Regexp(t, `(?s)Tuesday\ndialect spring.*Monday\ndialect quartz`, out)
	assert.Contains(t, errs, "--dialect")

	out, _, _ = runNext(t, "0 0 9 ? * 2", "--json")
	var both struct{ Ambiguous []forecast }
	require.NoError(t, json.Unmarshal([]byte(out), &both))
	assert.Len(t, both.Ambiguous, 2)

	out, _, status = runNext(t, "0 0 9 ? * 2", "--dialect", "Quartz")
	assert.Zero(t, status)
	assert.NotContains(t, out, "Tuesday")
}

func TestNextRefusesInOneLine(t *testing.T) {
	for want, args := range map[string][]string{
		`hour field has "61"`:        {"0 61 * * *"},
		"never fires":                {"0 0 30 2 *"},
		"in quotes":                  {"0", "9", "a.txt", "b.txt", "1"},
		`--zone "Berlin" is unknown`: {"@daily", "--zone", "Berlin"},
		"drop one":                   {"TZ=UTC @daily", "--zone", "Asia/Tokyo"},
		"--from is":                  {"@daily", "--from", "03/04/2027"},
		"-n is 0":                    {"@daily", "-n", "0"},
		`dialect is "vixie"`:         {"@daily", "--dialect", "vixie"},
		"unknown flag":               {"@daily", "--soon"},
	} {
		out, errs, status := runNext(t, args...)
		assert.Equal(t, 1, status, want)
		assert.Empty(t, out)
		assert.Contains(t, errs, want)
		assert.Equal(t, 1, strings.Count(errs, "\n"), errs)
	}
}

func TestNextTakesAScheduleThatIsOff(t *testing.T) {
	assert.Equal(t, "never\ndialect spring, zone UTC\n  no more times\n", commandPrints(t, "next", "-", "--zone", "utc"))
}
