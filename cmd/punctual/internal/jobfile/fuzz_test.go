package jobfile_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/cmd/punctual/internal/jobfile"
)

// Whatever apply takes, export writes in a form that means the same.
func FuzzJobFile(f *testing.F) {
	f.Add("jobs:\n  - name: nightly\n    handler: report\n    params: 007\n    timeout: 10m\n    triggers:\n      - cron: 0 2 * * *\n")
	f.Add("x-a: &a {app: billing}\njobs: [{<<: *a, name: 对账, children: [b], params: \"a\\n b\"}]")
	f.Add(`[{"name":"a","paused":true,"triggers":[{"at":"2100-01-01T00:00:00Z"},{"every":"1s","limit":3}]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		first, err := read(text)
		if err != nil || len(first) == 0 {
			return
		}
		var written strings.Builder
		require.NoError(t, jobfile.Write(&written, jobfile.File{Jobs: first}))
		second, err := read(written.String())
		require.NoError(t, err, written.String())

		want, err := json.Marshal(first)
		require.NoError(t, err)
		got, err := json.Marshal(second)
		require.NoError(t, err)
		require.JSONEq(t, string(want), string(got), written.String())
	})
}
