package jobfile_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
		{"jobs: [" + strings.Repeat("0,", 2*million) + "]", "line 1: too large: this YAML document is over 2 MiB"},
		{"jobs:\n" + strings.Repeat("- 0\n", 100_000), "f:2: (top level): must be an object"},
		{"name: a\n---\nx-a:\n" + strings.Repeat("- 0\n", million), "line 2: too large: this YAML document is over 2 MiB"},
		{"- [" + strings.Repeat(`"" `, million) + "]", "line 1: too large: this YAML document is over 2 MiB"},
		{"[\n" + numbered(`{"name":"j%d","handler":"h"},`+"\n", 80_000) + "]", "not JSON: line 80002"},
		{`{"jobs":[` + strings.Repeat("0,", 2*million) + "0]}", "must be an object"},
		{`{"children":[` + strings.Repeat("0,", 2*million) + "0]}", "more than 250000 values in one job"},
		{"x-t: &t [" + strings.Repeat("{},", 1000) + "]\njobs:\n" + numbered("- {name: j%d, triggers: *t}\n", 5000), "more than 600000 objects"},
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

func TestALargeSetIsWrittenAsSeveralDocumentsAndReadsBack(t *testing.T) {
	params := strings.Repeat("p", 60_000) + "\n---\njobs:\n- name: not a job\n"
	want := jobfile.File{Calendars: []jobs.Calendar{{Name: "weekend", Weekdays: []string{"sat"}}}}
	for i := range 60 {
		want.Jobs = append(want.Jobs, jobs.Job{Name: fmt.Sprint("j", i), Handler: "report", Params: params})
	}
	want.Jobs = append(want.Jobs, jobs.Job{Name: "last", Handler: "report"})
	var written strings.Builder
	require.NoError(t, jobfile.Write(&written, want))
	text := written.String()
	assert.Equal(t, 3, strings.Count(text, "\n---\njobs:\n"))

	var set jobfile.Set
	require.NoError(t, set.Read("f", strings.NewReader(text)))
	assert.Equal(t, want, set.File)
	lastLine := strings.Count(text, "\n")
	assert.ErrorContains(t, set.Locate([]*jobs.FieldError{{Job: "last", Field: "handler"}}), fmt.Sprintf("f:%d:", lastLine))
	_, err := read(text + "a: b: c\n")
	assert.ErrorContains(t, err, fmt.Sprintf("line %d:", lastLine+1))
}
