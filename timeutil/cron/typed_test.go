package cron_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

func TestFormsWithOneMeaningAreRead(t *testing.T) {
	for expr, want := range map[string]string{
		"0 0 * * ?":                "at 00:00, every day",
		"0 0 ? * MON":              "at 00:00, on Monday",
		"0 0 13 * ?":               "at 00:00, on day 13 of the month",
		"0 0/0 1 * * ?":            "at 01:00, every day",
		"0/0 0/0 0/0 * * ?":        "at 00:00, every day",
		"0 0 9 ? * 2/0":            "at 09:00, on Monday",
		"０ ０ ９，１７ ＊ ＊ ？":           "at 09:00 and 17:00, every day",
		"0 9 * * MON–FRI":          "at 09:00, Monday to Friday",
		`"0 9 * * *"`:              "at 09:00, every day",
		" '@daily'\r\n":            "at 00:00, every day",
		"“TZ=utc 0 9 * * *”":       "at 09:00, every day (UTC)",
		"‘0 9 * * *’":              "at 09:00, every day",
		"0 9, 17 * * *":            "at 09:00 and 17:00, every day",
		"0 0 9 ? * MON , WED， FRI": "at 09:00, on Monday, Wednesday and Friday",
		"0 9 * * * # mornings":     "at 09:00, every day",
		"@every 3d":                "every 3 days",
		"@every 2 weeks":           "every 14 days",
		"CRON_TZ=GMT+8 0 9 * * *":  "at 09:00, every day (UTC+08:00)",
		"TZ=+05:30 0 9 * * *":      "at 09:00, every day (UTC+05:30)",
	} {
		e := parse(t, expr)
		assert.Equal(t, want, e.Describe(), expr)
		assert.Equal(t, want, parse(t, e.String()).Describe(), "read back from %q", e)
	}
}

func TestADashSwitchesTheScheduleOff(t *testing.T) {
	for _, expr := range []string{"-", " -\n", `"-"`, "TZ=Asia/Tokyo -"} {
		e := parse(t, expr)
		assert.True(t, e.Off())
		assert.Zero(t, e.Next(time.Unix(0, 0)))
		assert.Equal(t, "never", e.Describe())
		assert.True(t, parse(t, e.String()).Off())
	}
	assert.False(t, parse(t, "0 0 30 2 *").Off())
}

func TestOtherFormsAreNamedWithTheWayOut(t *testing.T) {
	for expr, want := range map[string]string{
		"cron(0 12 * * ? *)":             `AWS's cron.* write "CRON_TZ=UTC 0 0 12 \* \* \? \*"`,
		"0 12 ? * MON-FRI *":             `AWS's cron.* write "CRON_TZ=UTC 0 0 12 \? \* MON-FRI \*"`,
		"rate(5 minutes)":                `AWS's rate.* write "@every 5 minutes"`,
		"at(2027-03-13T09:00:00)":        `AWS's at.* one-off`,
		"H/15 * * * *":                   `Jenkins.* put a number`,
		"0 H(0-7) * * 1-5":               `Jenkins.* put a number`,
		"5s":                             `a duration: write "@every 5s"`,
		"Every 2 hours":                  `a duration: write "@every 2 hours"`,
		"09:30":                          `a time of day.* "0 30 9 \* \* \*"`,
		"0 3 * * * /usr/bin/backup":      `": that is a crontab line.* "0 3 \* \* \*"$`,
		"0 3 * * 1 root backup --all >x": `": that is a crontab line.* "0 3 \* \* 1"$`,
		"0 3 * * * echo (done)":          `that is a crontab line`,
		"@daily backup.sh":               `": that is a crontab line.* "@daily"$`,
		"0 3 1 * * backup":               `weekday field has "backup".* or that is a crontab line`,
		"0 0 9 * * ?;":                   `weekday field has "\?;"`,
		"0 0 9 * * MON;":                 `weekday field has "MON;"`,
		"0 0 9 * * MOM":                  `weekday field has "MOM"`,
		"0 0 9, * * *":                   `hour field has "" beside a comma`,
		"0 */0 1 * * ?":                  `a step of 1 or more`,
		"@reboot":                        `when the program starts`,
		"TZ=CST 0 9 * * *":               `abbreviation`,
	} {
		_, err := cron.Parse(expr)
		require.ErrorIs(t, err, timeutil.ErrInvalid, expr)
		assert.Regexp(t, want, err.Error())
	}
}
