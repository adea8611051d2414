// Package walltest is a brute-force model of the daylight-saving policy, for
// property tests. It shares no code with what it checks.
package walltest

import (
	"time"
	_ "time/tzdata" // the same zones on every machine

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/punctual/punctual/internal/seeded"
)

// Horizon is how far the model looks ahead.
const Horizon = 4 * 24 * time.Hour

// hardDays are days on which a zone does something odd, or has just done.
var hardDays = [][2]string{
	{"UTC", "2028-02-29"},
	{"America/New_York", "2027-03-14"},
	{"America/New_York", "2027-11-07"},
	{"America/New_York", "2040-12-31"}, // a leap year past the zone's table
	{"America/New_York", "2041-03-10"},
	{"America/New_York", "2096-11-04"},
	{"America/St_Johns", "2006-10-29"},  // back from 00:01 to the day before
	{"America/Havana", "2026-11-01"},    // two midnights
	{"America/Sao_Paulo", "2018-11-04"}, // no midnight
	{"America/Sao_Paulo", "2019-02-17"},
	{"America/Santiago", "2044-12-31"},
	{"Europe/Berlin", "2024-03-31"},
	{"Europe/Dublin", "2027-10-31"},
	{"Australia/Lord_Howe", "2026-10-03"}, // the clock moves by half an hour
	{"Australia/Lord_Howe", "2027-04-03"},
	{"Pacific/Chatham", "2026-09-26"}, // the clock moves at 02:45
	{"Pacific/Chatham", "2027-04-03"},
	{"Antarctica/Troll", "2026-10-25"},  // the clock moves by two hours
	{"Pacific/Apia", "2011-12-30"},      // a missing day
	{"Pacific/Kwajalein", "1969-09-30"}, // 23 hours are repeated
	{"Asia/Kathmandu", "1985-12-31"},
	{"Asia/Kolkata", "2027-05-31"},
}

// Instant draws a time within two days of a hard day, in that zone.
func Instant(t *rapid.T) time.Time {
	hard := rapid.SampledFrom(hardDays).Draw(t, "day")
	loc, err := time.LoadLocation(hard[0])
	require.NoError(t, err)
	day, err := time.Parse(time.DateOnly, hard[1])
	require.NoError(t, err)
	quarters := time.Duration(rapid.IntRange(-2*96, 2*96).Draw(t, "quarter hours"))
	nudge := rapid.SampledFrom([]time.Duration{0, -1, 1, -time.Second, 7 * time.Minute}).Draw(t, "nudge")
	return day.Add(quarters*15*time.Minute + nudge).In(loc)
}

// Firings walks the real clock minute by minute from after to the Horizon.
// matches is given what the wall clock shows, as a time in UTC.
func Firings(after time.Time, realClock bool, matches func(shown time.Time) bool) []time.Time {
	var firings []time.Time
	start := after.Truncate(time.Minute).Add(-48 * time.Hour)
	reached := Shown(start)
	for t := start; !t.After(after.Add(Horizon)); t = t.Add(time.Minute) {
		fires := realClock && matches(Shown(t))
		for !realClock && reached.Before(Shown(t)) {
			reached = reached.Add(time.Minute)
			fires = fires || matches(reached)
		}
		if fires && t.After(after) {
			firings = append(firings, t)
		}
	}
	return firings
}

// Shown returns what the wall clock shows at t, as a time in UTC.
func Shown(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// Check fails unless next, called from after on, gives exactly want up to the Horizon.
func Check(t *rapid.T, next func(time.Time) time.Time, after time.Time, want []time.Time) {
	at := after
	for _, w := range want {
		got := next(at)
		if !got.Equal(w) || got.Location() != after.Location() {
			t.Fatalf("after %v: got %v, want %v", at, got, w)
		}
		at = got
	}
	if got := next(at); !got.IsZero() && !got.After(after.Add(Horizon)) {
		t.Fatalf("after %v: got %v, want nothing so soon", at, got)
	}
}
