package jobfile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/cmd/punctual/internal/jobfile"
	_ "github.com/punctual/punctual/internal/seeded"
	"github.com/punctual/punctual/jobs"
)

func read(text string) ([]jobs.Job, error) {
	var set jobfile.Set
	err := set.Read("f", strings.NewReader(text))
	return set.Jobs, err
}

const sample = `jobs:
  - name: 对账
    handler: report
    atMostOnce: true
    attempts: 3
    triggers:
      - every: 90s
`

func savedAsUTF16(text string) string {
	saved := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		saved = append(saved, byte(unit), byte(unit>>8))
	}
	return string(saved)
}

func TestEveryWayToWriteAJobReadsTheSame(t *testing.T) {
	want := []jobs.Job{{Name: "对账", Handler: "report", AtMostOnce: true, Attempts: 3, Triggers: []jobs.Trigger{jobs.Every(90 * time.Second)}}}
	const asJSON = `{"name":"\u5bf9\u8d26","handler":"report","atMostOnce":true,"attempts":3,"params":null,"triggers":[{"every":"1m30s"}]}`
	for name, text := range map[string]string{
		"plain":           sample,
		"CRLF":            strings.ReplaceAll(sample, "\n", "\r\n"),
		"BOM":             "\ufeff" + sample,
		"UTF-16":          savedAsUTF16(sample),
		"empty documents": "---\n" + sample + "---\n# nothing\n",
		"bare list":       strings.TrimPrefix(sample, "jobs:\n"),
		"other spellings": "Name: 对账\nHANDLER: report\nat_most_once: Yes\nattempts: ' 3 '\ntriggers: [{every: 1M 30S}]",
		"anchors":         "x-usual: &usual {handler: report, attempts: 9, atMostOnce: on}\njobs: [{<<: *usual, name: 对账, attempts: 3, triggers: [every: 90s]}]",
		"JSON":            `{"jobs":[` + asJSON + `]}`,
		"JSON with a BOM": "\ufeff" + asJSON,
		"trailing comma":  "[" + asJSON + ",]",
	} {
		got, err := read(text)
		if assert.NoError(t, err, name) {
			assert.Equal(t, want, got, name)
		}
	}
}

func TestTextStaysAsTyped(t *testing.T) {
	for _, text := range []string{"007", "1.10", "no", "1e3", "0x1F", "2027-01-02", "12:30", "12345678901234567890123"} {
		got, err := read("name: a\nparams: " + text)
		require.NoError(t, err)
		assert.Equal(t, text, got[0].Params)
	}
	got, err := read(`{"name":"a","params":"\ud83d\ude00"}`)
	require.NoError(t, err)
	assert.Equal(t, "😀", got[0].Params)
}

func TestComplaintsNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "f: there are no jobs in it",
		"jobs: []":                     "f: there are no jobs in it",
		"```yaml\nname: a\n```":        "on line 1, remove the Markdown fence",
		"// mine\n{\n\"name\": \"a\"}": "on line 1, remove the comment",
		"name:\u00a0a\nhandler: b":     "on line 1, replace the no-break space",
		"name: a\nglueSource: echo":    "glueSource: GLUE jobs are not supported",
		"just words":                   "f:1: (top level): must be an object",
		"name: a\nhandlr: b":           `f:2: job "a": handlr: no such field; there are name, group,`,
		"name: a\nName: b":             `f:2: job "a": name: is given twice`,
		"- name: a\n- name: a":         `f:2: job "a": name: is also the name of the job at f:1`,
		"- name: a\n- handler: b":      "f:2: name: is required",
		"name: a\ntriggers:\n- every: 1s\n- every: 30":  `f:4: job "a": triggers[1].every: "30" is not a duration`,
		"name: a\ntriggers:\n- cron: */5 * * * *":       "on line 3, put the cron expression in quotes",
		"name: a\ntriggers:\n- cron: @daily":            "on line 3, put the cron expression in quotes",
		"name: a\ntriggers:\n\t- cron: x":               "on line 3, indent with spaces",
		"name: a\ntriggers:\n- at: 2027-03-01 09:00":    "names no zone: write 2027-03-01T09:00:00Z",
		"name: a\ntriggers:\n- at: 01/02/2027":          "is not a time such as",
		"name: a\ntriggers: {every: 1s}":                "triggers: must be a list",
		"name: a\nparams: {region: eu}":                 "params: must be a single value",
		"name: a\nparams: !important":                   "params: starts with !",
		"name: a\nattempts: 1,000":                      `attempts: "1,000" is not a whole number`,
		"name: a\nattempts: 99999999999999999999":       "is out of range",
		"name: a\npaused: maybe":                        "neither true nor false",
		"name: caf\xe9":                                 "not UTF-8",
		"jobs: [{name: a}]\nusers: []":                  `f:2: users: cannot stand beside "jobs"`,
		"jobs: [{name: a}]\nJobs: []":                   `f:2: Jobs: is given twice`,
		"calendars:\n- name: c\n  monthDays: [x]":       `f:3: calendar "c": monthDays[0]: "x" is not a whole number`,
		"calendars:\n- name: c\n- name: c":              `f:3: calendar "c": name: is also the name of the calendar at f:2`,
		"jobs:\n  a: {handler: b}":                      "f:1: jobs: must be a list",
		"&a {name: a, <<: *a}":                          "<< is nested more than",
		"{\n\"name\": \"a\",\n\"timeout\": \"soon\"\n}": `f:3: job "a": timeout:`,
	} {
		_, err := read(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAliasesCannotMultiplyWithoutEnd(t *testing.T) {
	text := "x-0: &a0 {handler: h}\n"
	for i := 1; i <= 12; i++ {
		text += fmt.Sprintf("x-%d: &a%d {<<: [%s]}\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	_, err := read(text + "jobs: [*a12]")
	assert.ErrorContains(t, err, "more than 4000000 values")
}

func TestLocateFindsTheLineOfAServersComplaint(t *testing.T) {
	var set jobfile.Set
	require.NoError(t, set.Read("jobs.yaml", strings.NewReader(sample)))
	err := set.Locate([]*jobs.FieldError{
		{Job: "对账", Field: "attempts", Problem: "too many"},
		{Job: "对账", Field: "triggers[0].zone", Problem: "is required"},
	})
	assert.EqualError(t, err, "jobs.yaml:5: job \"对账\": attempts: too many\njobs.yaml:7: job \"对账\": triggers[0].zone: is required")
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	awkward := rapid.SliceOf(rapid.SampledFrom([]string{
		"\n", "\r", "\t", " ", "#", ": ", "- ", "null", "~", "<<", "007", "yes", "'", `"`, "\\", "*", "!", "\u2028", "\u0085", "\ufeff", "中", "😀", "---", "a",
	}))
	rapid.Check(t, func(t *rapid.T) {
		want := []jobs.Job{{Name: "first", Params: strings.Join(awkward.Draw(t, "last field"), "")}, {
			Name: "a", Params: strings.Join(awkward.Draw(t, "params"), ""), Description: rapid.String().Draw(t, "description"),
			Triggers: []jobs.Trigger{jobs.Cron("* * * * *"), jobs.At(time.Unix(rapid.Int64Range(0, 1<<33).Draw(t, "at"), 5).UTC())},
		}}
		var asYAML bytes.Buffer
		require.NoError(t, jobfile.Write(&asYAML, jobfile.File{Jobs: want}))
		asJSON, err := json.Marshal(want)
		require.NoError(t, err)
		for _, text := range []string{asYAML.String(), string(asJSON)} {
			got, err := read(text)
			require.NoError(t, err, text)
			require.Equal(t, want, got, text)
		}
	})
}

func TestCalendarsAreReadWrittenAndLocated(t *testing.T) {
	want := jobfile.File{
		Calendars: []jobs.Calendar{{Name: "weekend", Weekdays: []string{"sat"}}, {Name: "holidays", Dates: []string{"12-25", "2027-03-26"}}},
		Jobs:      []jobs.Job{{Name: "a", Handler: "h"}},
	}
	var text bytes.Buffer
	require.NoError(t, jobfile.Write(&text, want))
	var set jobfile.Set
	require.NoError(t, set.Read("f", &text))
	assert.Equal(t, want, set.Take())
	assert.EqualError(t, set.Locate([]*jobs.FieldError{{Field: "calendars[1].dates[1]", Problem: "is wrong"}}), "f:8: calendars[1].dates[1]: is wrong")

	assert.NoError(t, set.Read("g", strings.NewReader("calendars: [{name: alone}]")))
}
