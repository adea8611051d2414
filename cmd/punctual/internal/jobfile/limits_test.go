package jobfile_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/cmd/punctual/internal/jobfile"
	"github.com/punctual/punctual/jobs"
)

// numbered repeats a format that has one %d.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestFilesPastALimitAreRefusedInLittleMemory(t *testing.T) {
	const million = 1_000_000
	for _, c := range []struct{ text, want string }{
		{"x-a: &a {params: " + strings.Repeat("p", 65_000) + "}\njobs:\n" + numbered("- {<<: *a, name: j%d}\n", 20_000), "more than 32 MiB of text"},
		{"jobs: [" + strings.Repeat("0,", 2*million) + "]", "more than 250000 values in one piece"},
		{"jobs:\n" + strings.Repeat("- 0\n", million), "f:2: (top level): must be an object"},
		{"x-a:\n" + strings.Repeat("- 0\n", million), "more than 250000 values in one piece"},
		{`{"jobs":[` + strings.Repeat("0,", 2*million) + "0]}", "must be an object"},
		{`{"children":[` + strings.Repeat("0,", 2*million) + "0]}", "more than 250000 values in one job"},
		{"x-t: &t [" + strings.Repeat("{},", 1000) + "]\njobs:\n" + numbered("- {name: j%d, triggers: *t}\n", 5000), "more than 600000 objects"},
		{"[\n" + numbered(`{"name":"j%d","handler":"h"},`+"\n", 60_000) + "]", "not JSON: line 60002"},
		{strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "nested more than 100 deep"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(c.text)
		runtime.ReadMemStats(&after)
		assert.ErrorContains(t, err, c.want, "%.40s", c.text)
		assert.Less(t, (after.TotalAlloc-before.TotalAlloc)>>20, uint64(200), "MiB for %.40s", c.text)
	}
}

// A long file is parsed in pieces, which must not show.
func TestALongFileReadsAsAShortOneDoes(t *testing.T) {
	params := strings.Repeat("x", 20_000) + "\n- name: not a job\njobs:\n"
	rapid.Check(t, func(t *rapid.T) {
		indent := strings.Repeat(" ", rapid.IntRange(0, 3).Draw(t, "indent"))
		bare := rapid.Bool().Draw(t, "bare list")
		text := "# jobs\n"
		if !bare {
			text += rapid.SampledFrom([]string{"jobs:\n", "\"Jobs\": # all\n\n", "---\njobs: &all\n"}).Draw(t, "key")
		}
		var want []jobs.Job
		for i := range rapid.IntRange(1, 9).Draw(t, "jobs") {
			handler := "*h"
			if i == 0 {
				handler = "&h report"
			}
			job := fmt.Sprintf("- name: j%d\n  handler: %s\n  children:\n  - c\n  params: |\n", i, handler)
			for line := range strings.Lines(params) {
				job += "    " + line
			}
			for line := range strings.Lines(job) {
				text += indent + line
			}
			text += rapid.SampledFrom([]string{"", "\n", "# next\n"}).Draw(t, "between")
			want = append(want, jobs.Job{Name: fmt.Sprint("j", i), Handler: "report", Children: []string{"c"}, Params: params})
		}
		if !bare {
			text += "x-after: 1\ncalendars:\n- name: c\n"
		}
		text += "---\nname: last\nattempts: 1\n"
		want = append(want, jobs.Job{Name: "last", Attempts: 1})
		if rapid.Bool().Draw(t, "CRLF") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}

		var set jobfile.Set
		require.NoError(t, set.Read("f", strings.NewReader(text)))
		require.Equal(t, want, set.Jobs)
		require.Equal(t, bare, set.Calendars == nil)
		lastLine := strings.Count(text, "\n")
		require.ErrorContains(t, set.Locate([]*jobs.FieldError{{Job: "last", Field: "attempts"}}), fmt.Sprintf("f:%d:", lastLine))
		_, err := read(text + "a: b: c\n")
		require.ErrorContains(t, err, fmt.Sprintf("line %d:", lastLine+1))
	})
}
