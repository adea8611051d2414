package crontab_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/cmd/punctual/internal/imports/crontab"
	"github.com/punctual/punctual/jobs"
)

func imported(t *testing.T, text string) crontab.Result {
	t.Helper()
	result, err := crontab.Import(text, crontab.Options{App: "ops", Zone: time.UTC, Now: time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)})
	require.NoError(t, err)
	return result
}

func TestVariablesReachOnlyTheLinesBelowThem(t *testing.T) {
	const text = `# m h  dom mon dow   command
PATH = /opt/bin:$PATH
GREETING=" hello "   

# Nightly dump
# of the shop
30 2 * * *	/opt/bin/dump.sh --all # not a comment
SHELL=/bin/bash
'MODE'=a=b # kept
CRON_TZ=Asia/Tokyo
MAILTO=ops@example.com, root
#0 0 * * * switched-off
  @weekly cd /srv && nice -n 5 php bin/report.php
GREETING=
MAILTO=""
0 9 * * 1-5 /usr/local/bin/dump.sh
`
	for _, text := range []string{text, strings.ReplaceAll(text, "\n", " \r\n"), strings.ReplaceAll(text, "\n", "\r")} {
		result := imported(t, text)
		require.Len(t, result.Jobs, 3)
		assert.Equal(t, jobs.Job{
			Name: "ops-dump", Description: "Nightly dump of the shop", App: "ops", Handler: "dump",
			Triggers: []jobs.Trigger{jobs.Cron("30 2 * * *").In("UTC")},
			Missed:   jobs.SkipMissed, MissedThreshold: jobs.Duration(time.Minute), AtMostOnce: true,
		}, result.Jobs[0])
		assert.Equal(t, []jobs.Trigger{jobs.Cron("@weekly").In("Asia/Tokyo")}, result.Jobs[1].Triggers)
		assert.Empty(t, result.Jobs[1].Description)
		assert.Equal(t, []string{"ops@example.com"}, result.Jobs[1].Channels)
		assert.Equal(t, []string{"none"}, result.Jobs[2].Channels)
		assert.Contains(t, result.Notes, `line 13: "root" is not a whole e-mail address, and gets no alerts`)

		first, _ := result.Worker.Handler("dump")
		assert.Equal(t, "/opt/bin/dump.sh --all # not a comment", first.Command.Script)
		assert.Equal(t, map[string]string{"PATH": "/opt/bin:$PATH", "GREETING": " hello "}, first.Env)
		assert.Empty(t, first.Shell)
		second, _ := result.Worker.Handler("report")
		assert.Equal(t, "/bin/bash", second.Shell)
		assert.Equal(t, "a=b # kept", second.Env["MODE"])
		third, _ := result.Worker.Handler("dump-2")
		assert.Empty(t, third.Env["GREETING"])
		assert.Equal(t, "~", third.Dir)
	}
}

func TestPercentStartsTheInput(t *testing.T) {
	for text, want := range map[string][2]string{
		`cat%one%%two`:      {"cat", "one\n\ntwo\n"},
		`cat%100\% \n%`:     {"cat", "100% \\n\n"},
		`cat $(date +\%F)`:  {"cat $(date +%F)", ""},
		`cat "+%F" > out`:   {`cat "+`, "F\" > out\n"},
		`cat \\%in`:         {`cat \\`, "in\n"},
		`cat a\.b \`:        {`cat a\.b \`, ""},
		`-n cat A=1 'x  y'`: {"cat A=1 'x  y'", ""},
	} {
		handler := imported(t, "* * * * * "+text).Worker.Handlers["cat"]
		assert.Equal(t, want, [2]string{handler.Command.Script, handler.Stdin}, text)
	}
}

func TestTheUserColumn(t *testing.T) {
	system := imported(t, "17 * * * *\troot    cd / && run-parts --report /etc/cron.hourly\n@daily deploy /srv/tidy\n")
	assert.Equal(t, "root", system.Worker.Handlers["run-parts"].User)
	assert.Equal(t, "deploy", system.Worker.Handlers["tidy"].User)
	assert.Equal(t, "/srv/tidy", system.Worker.Handlers["tidy"].Command.Script)

	assert.Contains(t, imported(t, "@daily no-such-user /srv/tidy\n").Notes[0], "if it is a user, give --system")
	_, err := crontab.Import("@daily nobody /srv/tidy\n", crontab.Options{})
	assert.ErrorContains(t, err, "--system=false")

	lacking, err := crontab.Import("@daily /srv/tidy --all\n", crontab.Options{System: new(true)})
	require.NoError(t, err)
	assert.Equal(t, []string{`line 1: left out: "/srv/tidy" stands where its user should be`}, lacking.Notes)
}

func TestNoLineIsDroppedSilently(t *testing.T) {
	for text, want := range map[string]string{
		"@reboot ls":                     "job ops-ls has no trigger, and runs only by hand: @reboot is no time",
		"0 0 31 2 * ls":                  "never fires again",
		"61 * * * * ls":                  `minute field has "61"`,
		"CRON_TZ=Mars\n* * * * * ls":     "CRON_TZ=Mars names no zone",
		"10~50 3 * * * ls":               "cron picks at random from 10~50; here it is 10",
		"RANDOM_DELAY=9\n* * * * * ls":   "RANDOM_DELAY: not carried over",
		"TZ=Asia/Tokyo\n* * * * * ls":    "does not move the schedule",
		"* * * * ls":                     "left out: it has no command",
		"0 0 9 * * ? ls":                 "left out: it has more than five time fields",
		"export PATH=/bin":               "left out: it is neither a job nor NAME=value",
		"* * * * * echo $(date +%F) end": "the command ends at the %",
	} {
		result := imported(t, text)
		assert.Contains(t, strings.Join(result.Notes, "\n"), want)
		assert.Equal(t, 1, len(result.Jobs)+result.LeftOut, text)
	}
}
