package crontab_test

import (
	"fmt"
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
	return importedBy(t, crontab.Cronie, crontab.File{Text: text})
}

func importedBy(t *testing.T, cron crontab.Cron, files ...crontab.File) crontab.Result {
	t.Helper()
	result, err := crontab.Import(files, optionsFor(cron))
	require.NoError(t, err)
	return result
}

func optionsFor(cron crontab.Cron) crontab.Options {
	return crontab.Options{App: "ops", Cron: cron, Zone: time.UTC, Now: time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)}
}

func loose(text string) []crontab.File { return []crontab.File{{Path: "old", Text: text}} }

func notesOf(result crontab.Result) string { return strings.Join(result.Notes, "\n") }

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
			Missed:   jobs.SkipMissed, MissedThreshold: jobs.Duration(time.Minute), AtMostOnce: true, Overlap: jobs.AllowOverlap, Block: jobs.BlockParallel,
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
	_, err := crontab.Import(loose("@daily nobody /srv/tidy\n"), crontab.Options{})
	assert.ErrorContains(t, err, "--system=false")

	lacking, err := crontab.Import(loose("@daily /srv/tidy --all\n"), crontab.Options{System: new(true)})
	require.NoError(t, err)
	assert.Equal(t, []string{`line 1: left out: "/srv/tidy" stands where its user should be`}, lacking.Notes)
}

func TestNoLineIsDroppedSilently(t *testing.T) {
	for text, want := range map[string]string{
		"@reboot ls":                     "job ops-ls has no trigger, and runs only by hand: @reboot is no time",
		"0 0 31 2 * ls":                  "never fires again",
		"61 * * * * ls":                  `minute field has "61"`,
		"CRON_TZ=Mars\n* * * * * ls":     "CRON_TZ=Mars names no zone",
		"10~50 3 * * * ls":               `at random from "10~50 3 * * *"; here it is "10 3 * * *"`,
		"RANDOM_DELAY=9\n* * * * * ls":   "RANDOM_DELAY: not carried over",
		"TZ=Asia/Tokyo\n* * * * * ls":    "does not move the schedule",
		"* * * * ls":                     "left out: it has no command",
		"0 0 9 * * ? ls":                 "left out: it has more than five time fields",
		"export PATH=/bin":               "left out: it is neither a job nor NAME=value",
		"* * * * * echo $(date +%F) end": "the command ends at the %",
	} {
		result := imported(t, text)
		assert.Contains(t, notesOf(result), want)
		assert.Equal(t, 1, len(result.Jobs)+result.LeftOut, text)
	}
}

func TestWhereTheCronsDiffer(t *testing.T) {
	const text = "CRON_TZ=Asia/Tokyo\n0 2 * * * find . -exec rm {} \\\\; %a\\\\b\n"
	for cron, want := range map[crontab.Cron][2]string{
		crontab.Debian: {`find . -exec rm {} \;`, "UTC"},
		crontab.Cronie: {`find . -exec rm {} \\;`, "Asia/Tokyo"},
		"":             {`find . -exec rm {} \\;`, "Asia/Tokyo"}, // CRON_TZ shows where the file came from
	} {
		result := importedBy(t, cron, crontab.File{Text: text})
		handler := result.Worker.Handlers["find"]
		assert.Equal(t, want, [2]string{handler.Command.Script, result.Jobs[0].Triggers[0].Zone}, cron)
		assert.Equal(t, "a\\\\b\n", handler.Stdin)
		assert.Equal(t, cron == "", strings.Contains(notesOf(result), `turns \\ into \`), "a guess gets a note")
	}
}

func TestABadLineCostsItsFileOnDebianAndItselfInCronie(t *testing.T) {
	for bad, want := range map[string]string{
		"5/10 * * * * root ls\n":      `"5/10" is no minute`,
		"0 0 L * * root ls\n":         `"L" is no day`,
		"@daily no-such-user ls\n":    "is no user of this machine",
		"@daily root\n":               "the command is missing",
		"A=\"b\n":                     "in matching quotes",
		"\r\n":                        "ends in CRLF",
		"@daily root the-last-of-all": "the last line end is missing",
	} {
		file := crontab.File{Path: "cron.d/a", Place: crontab.System, Text: "@daily root ls\n" + bad}
		for cron, jobs := range map[crontab.Cron]int{crontab.Debian: 0, crontab.Cronie: 1} {
			result := importedBy(t, cron, file)
			assert.Len(t, result.Jobs, jobs, bad)
			assert.Equal(t, 2-jobs, result.LeftOut, bad)
			assert.Contains(t, notesOf(result), want)
		}
	}
}

func TestLinesThatExitWithOneWhenAllIsWellGetANote(t *testing.T) {
	for command, want := range map[string]string{
		`check 2>&1 | grep -v "all fine"`:                       "its grep prints nothing",
		`check | /bin/egrep 'a|b;c' >> log 2>&1`:                "its grep prints nothing",
		`[ -x /opt/tool ] && /opt/tool`:                         "the test before its && is false",
		`cd / && test -x tool -a \! -d /run/x && tool "a||b"`:   "the test before its && is false",
		`command -v sa1 > /dev/null && sa1 1 1`:                 "the test before its && is false",
		`/usr/bin/flock -n /run/a.lock tool`:                    "flock finds the lock taken",
		`check | grep -v fine | mail ops`:                       "",
		`check | grep -v fine || true`:                          "",
		`[ -x tool ] && tool || true`:                           "",
		`test -x /usr/sbin/anacron || { cd / && run-parts x; }`: "",
		`if [ -x a ] && [ -x b ]; then a; fi`:                   "",
		`echo "| grep x" && flock /run/a.lock nice -n 5 tool`:   "",
	} {
		notes := notesOf(imported(t, "PATH=/bin\n@daily "+command))
		assert.Equal(t, want != "", strings.Contains(notes, "successStatuses: [0, 1]"), command)
		assert.Contains(t, notes, want)
	}
}

func TestFilesShareOnlyWhatAllTheirJobsHave(t *testing.T) {
	result := importedBy(t, crontab.Debian,
		crontab.File{Path: "a", Place: crontab.System, Text: "BOTH=1\nMAILTO=\"\"\nSHELL=/bin/bash\n@daily root tidy\n"},
		crontab.File{Path: "crontabs/nobody", Place: crontab.Spool, Text: "BOTH=1\n@daily tidy\n"},
	)
	assert.Equal(t, map[string]string{"BOTH": "1"}, result.Worker.Env)
	first, _ := result.Worker.Handler("tidy")
	second, _ := result.Worker.Handler("tidy-2")
	assert.Equal(t, []string{"root", "/bin/bash", "nobody", ""}, []string{first.User, first.Shell, second.User, second.Shell})
	assert.Len(t, second.Env, 1)
	assert.Contains(t, notesOf(result), "a, line 4: MAILTO is empty")

	_, err := crontab.Import([]crontab.File{
		{Path: "cron.d/list", Place: crontab.System, Text: "@daily root ls\n"},
		{Path: "saved.crontab", Text: "@daily ls\n"},
	}, optionsFor(crontab.Debian))
	assert.ErrorContains(t, err, "saved.crontab does not say whose it is: name its user with --user", "or a worker that is root would run it")
}

func TestAnImportIsRefusedBeforeItGrowsOutOfProportion(t *testing.T) {
	lines := func(n int, format string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	for _, c := range []struct{ text, want string }{
		{lines(9_000, "V%d=1\n@daily ls\n"), "each job gets all the variables above it"},
		{"@daily ls\nV=" + strings.Repeat("x", 1<<20) + "\n" + lines(100, "@daily ls %d\n"), "each job gets all the variables above it"},
		{lines(10_001, "@daily ls %d\n"), "up to 10000 jobs"},
		{strings.Repeat("#\n", 3<<20), "over 4 MiB"},
	} {
		_, err := crontab.Import(loose(c.text), optionsFor(crontab.Debian))
		assert.ErrorContains(t, err, c.want)
	}

	_, err := imported(t, "@daily ls\nV="+strings.Repeat("x", 1<<20)+"\n"+lines(5, "@daily ls %d\n")).WorkerText()
	assert.ErrorContains(t, err, "their worker file would be too large")

	largest := imported(t, lines(10, "V%d=1\n")+lines(10_000, "@daily /opt/bin/report --shop %d\n"))
	_, err = largest.WorkerText()
	assert.NoError(t, err)
}
