package timeutil_test

import (
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/internal/walltest"
)

const minutesPerDay = 24 * 60

func minuteOf(t time.Time) int { return t.Hour()*60 + t.Minute() }

func clockAt(minute int) timeutil.TimeOfDay {
	return timeutil.TimeOfDay{Hour: minute / 60, Minute: minute % 60}
}

func drawMinute(t *rapid.T, label string) int {
	return rapid.OneOf(rapid.IntRange(0, 240), rapid.IntRange(0, minutesPerDay-1)).Draw(t, label)
}

func drawWeekdays(t *rapid.T) []time.Weekday {
	day := rapid.Map(rapid.IntRange(0, 6), func(n int) time.Weekday { return time.Weekday(n) })
	return rapid.SliceOfN(day, 1, 6).Draw(t, "weekdays")
}

// drawRule returns a rule and, by brute force, its times.
func drawRule(t *rapid.T, after time.Time) (timeutil.Rule, []time.Time) {
	at := drawMinute(t, "at")
	once := func(rule timeutil.Rule, onDay func(time.Time) bool) (timeutil.Rule, []time.Time) {
		return rule, walltest.Firings(after, false, func(s time.Time) bool { return minuteOf(s) == at && onDay(s) })
	}
	switch rapid.IntRange(0, 5).Draw(t, "kind") {
	case 0:
		return once(must(timeutil.Daily(at/60, at%60, 0)), func(time.Time) bool { return true })
	case 1:
		days := drawWeekdays(t)
		return once(must(timeutil.Weekly(clockAt(at), days...)), func(s time.Time) bool { return slices.Contains(days, s.Weekday()) })
	case 2:
		day := rapid.IntRange(1, 31).Draw(t, "day")
		return once(must(timeutil.Monthly(clockAt(at), day, timeutil.LastDay)), func(s time.Time) bool {
			return s.Day() == day || s.AddDate(0, 0, 1).Day() == 1
		})
	case 3:
		n := rapid.IntRange(1, 4).Draw(t, "n")
		start := after.UTC().Truncate(24*time.Hour).AddDate(0, 0, rapid.IntRange(-9, 3).Draw(t, "start"))
		rule := must(timeutil.EveryDays(n, timeutil.Date{Year: start.Year(), Month: start.Month(), Day: start.Day()}, clockAt(at)))
		return once(rule, func(s time.Time) bool { return !s.Before(start) && int(s.Sub(start).Hours())/24%n == 0 })
	case 4:
		n := rapid.OneOf(rapid.IntRange(1, 70), rapid.IntRange(1, minutesPerDay)).Draw(t, "n")
		return must(timeutil.AlignedMinutes(n)), walltest.Firings(after, inAllHours(0, minutesPerDay-1, n), func(s time.Time) bool {
			return minuteOf(s)%n == 0
		})
	}
	step, length, days := rapid.IntRange(1, 200).Draw(t, "step"), rapid.IntRange(1, minutesPerDay-1).Draw(t, "length"), drawWeekdays(t)
	rule := must(timeutil.DailyWindow(time.Duration(step)*time.Minute, clockAt(at), clockAt((at+length)%minutesPerDay), days...))
	return rule, walltest.Firings(after, inAllHours(at, at+length, step), func(s time.Time) bool {
		s = s.Add(-time.Duration(at) * time.Minute)
		return minuteOf(s) <= length && minuteOf(s)%step == 0 && slices.Contains(days, s.Weekday())
	})
}

func inAllHours(first, last, step int) bool {
	hours := map[int]bool{}
	for minute := first; minute <= last; minute += step {
		hours[minute/60%24] = true
	}
	return len(hours) == 24
}

func TestRulesAgainstBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		after := walltest.Instant(t)
		rule, want := drawRule(t, after)
		walltest.Check(t, rule.Next, after, want)
	})
}

func TestCompositionAgainstBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		after := walltest.Instant(t)
		a, aTimes := drawRule(t, after)
		b, bTimes := drawRule(t, after)
		days, from, length := drawWeekdays(t), drawMinute(t, "from"), rapid.IntRange(1, minutesPerDay-1).Draw(t, "length")
		start := after.Add(time.Duration(rapid.IntRange(-60, 2000).Draw(t, "start")) * time.Minute)
		end := start.Add(time.Duration(rapid.IntRange(0, 6000).Draw(t, "end")) * time.Minute)

		rule := must(timeutil.Except(must(timeutil.Between(must(timeutil.Union(a, b)), start, end)),
			must(timeutil.ExcludeWeekdays(days...)),
			must(timeutil.ExcludeDailyRange(clockAt(from), clockAt((from+length)%minutesPerDay)))))

		want := slices.Concat(aTimes, bTimes)
		slices.SortFunc(want, time.Time.Compare)
		want = slices.DeleteFunc(slices.CompactFunc(want, time.Time.Equal), func(t time.Time) bool {
			return t.Before(start) || t.After(end) || slices.Contains(days, t.Weekday()) ||
				(minuteOf(t)-from+minutesPerDay)%minutesPerDay < length
		})
		walltest.Check(t, rule.Next, after, want)
	})
}

func TestEveryAgainstBigIntegers(t *testing.T) {
	nanos := func(t time.Time) *big.Int {
		n := new(big.Int).Mul(big.NewInt(t.Unix()), big.NewInt(1e9))
		return n.Add(n, big.NewInt(int64(t.Nanosecond())))
	}
	rapid.Check(t, func(t *rapid.T) {
		period := rapid.Int64Min(1).Draw(t, "period")
		start := time.Unix(rapid.Int64Range(-6e10, 2e9).Draw(t, "start"), rapid.Int64Range(0, 1e9-1).Draw(t, "nanos"))
		after := start.Add(time.Duration(rapid.Int64Min(0).Draw(t, "a"))).Add(time.Duration(rapid.Int64Min(0).Draw(t, "b")))

		next := must(timeutil.Every(time.Duration(period), start)).Next(after)

		require.True(t, next.After(after) && !next.After(after.Add(time.Duration(period))), "%v after %v", next, after)
		sinceStart := new(big.Int).Sub(nanos(next), nanos(start))
		require.Zero(t, sinceStart.Mod(sinceStart, big.NewInt(period)).Sign())
	})
}
