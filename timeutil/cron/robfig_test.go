package cron_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/timeutil/cron"
)

func TestRobfigDaysDifferFromCrontabs(t *testing.T) {
	for expr, want := range map[string]string{
		"0 0 1 * */2":   "at 00:00, on day 1 of the month, and also on Tuesday, Thursday, Saturday and Sunday",
		"0 0 */2 * MON": "at 00:00, on days 1, 3, 5 and so on to 31 of the month, and also on Monday",
		"0 0 1,* * MON": "at 00:00, on Monday",
		"0 0 0 13 * 5":  "at 00:00, on day 13 of the month, and also on Friday",
		"0 0 * * 5/2":   "at 00:00, on Friday",
	} {
		assert.Equal(t, want, parse(t, expr, cron.WithDialect(cron.Robfig)).Describe())
		assert.NotEqual(t, want, parse(t, expr).Describe(), "Robfig is taken only when named")
	}
}

// drawRobfigField draws from all that robfig/cron's grammar allows, oddities included.
func drawRobfigField(t *rapid.T, low, high int, names ...string) string {
	spell := func(n int) string {
		forms := []string{fmt.Sprint(n), fmt.Sprintf("%02d", n), fmt.Sprint("+", n)}
		if names != nil {
			forms = append(forms, names[n-low], strings.ToUpper(names[n-low]))
		}
		return rapid.SampledFrom(forms).Draw(t, "spelling")
	}
	var items []string
	for range rapid.IntRange(1, 3).Draw(t, "items") {
		first := rapid.IntRange(low, high).Draw(t, "first")
		last := rapid.IntRange(first, high).Draw(t, "last")
		base := rapid.SampledFrom([]string{spell(first), spell(first) + "-" + spell(last), "*", "?", "*-5", "?-x-y"}).Draw(t, "base")
		step := rapid.SampledFrom([]string{"", "", "/1", "/01", "/2", "/+3", "/7", "/99999999999"}).Draw(t, "step")
		items = append(items, base+step)
	}
	return rapid.SampledFrom([]string{"", "", ","}).Draw(t, "before") +
		strings.Join(items, rapid.SampledFrom([]string{",", ",,"}).Draw(t, "between")) +
		rapid.SampledFrom([]string{"", "", ","}).Draw(t, "after")
}

func drawRobfig(t *rapid.T) string {
	prefix := rapid.SampledFrom([]string{"", "", "TZ=Asia/Tokyo ", "CRON_TZ=Asia/Kolkata  ", "TZ= "}).Draw(t, "prefix")
	if rapid.IntRange(0, 9).Draw(t, "macro") == 9 {
		return prefix + rapid.SampledFrom([]string{
			"@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly",
			"@every 1h30m", "@every 2.7s", "@every 10ms", "@every 0", "@every -5s", "@every +.5m",
		}).Draw(t, "which")
	}
	fields := []string{
		drawRobfigField(t, 0, 59),
		drawRobfigField(t, 0, 59),
		drawRobfigField(t, 0, 23),
		drawRobfigField(t, 1, 31),
		drawRobfigField(t, 1, 12, strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")...),
		drawRobfigField(t, 0, 6, strings.Fields("sun mon tue wed thu fri sat")...),
	}
	if empty := rapid.IntRange(0, 30).Draw(t, "empty"); empty == 3 || empty == 5 {
		fields[empty] = ","
	}
	first := rapid.IntRange(0, 1).Draw(t, "first field")
	return prefix + strings.Join(fields[first:], rapid.SampledFrom([]string{" ", "\t", "  "}).Draw(t, "blank"))
}

// The zones have no daylight saving, where the two differ on purpose.
func TestRobfigAgreesWithGocronOnAllThatItAccepts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := drawRobfig(t)
		at := time.Unix(rapid.Int64Range(1e9, 3e9).Draw(t, "at"), 0).UTC()
		theirs := gocron.NewDefaultCron(true)
		if err := theirs.IsValid(text, time.UTC, at); err != nil {
			require.ErrorIs(t, err, gocron.ErrCronJobInvalid)
			t.Skip("it never fires, so gocron refuses it")
		}
		ours, err := cron.Parse(text, cron.WithDialect(cron.Robfig))
		require.NoError(t, err)
		readBack, err := cron.Parse(ours.String())
		require.NoError(t, err)
		for range 40 {
			want := theirs.Next(at)
			require.Equal(t, want.Unix(), ours.Next(at).Unix(), "%q after %v", text, at)
			require.Equal(t, want.Unix(), readBack.Next(at).Unix(), "%q after %v", ours, at)
			at = want.Add(time.Duration(rapid.IntRange(0, 86400).Draw(t, "on")) * time.Second)
		}
	})
}
