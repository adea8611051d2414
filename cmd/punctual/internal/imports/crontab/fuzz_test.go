package crontab_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/cmd/punctual/internal/imports/crontab"
	"github.com/punctual/punctual/cmd/punctual/internal/jobfile"
	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
)

// FuzzImport checks that whatever is imported gives two files that read back the same.
func FuzzImport(f *testing.F) {
	for _, text := range []string{
		"# Dump\nMAILTO=a@example.com\n30 2 * * mon-fri root dump | grep x%in\\%put\n",
		"'A B' = \"c\"\r\nSHELL=/bin/bash\nCRON_TZ=UTC\n-10~50 */2 1,2 jan 1#2 root -n a \\\\; \n@daily root b",
		"HOME=~\n@reboot root [ -x a ] && a\nV=null\n5-1 * * * * root <<: ~\n",
	} {
		for place := range uint8(3) {
			f.Add(text, place, place == 1)
		}
	}
	f.Fuzz(func(t *testing.T, text string, place uint8, debian bool) {
		if strings.ContainsRune(text, 0) { // such a file is refused as it is read
			return
		}
		options := optionsFor(crontab.Cronie)
		if debian {
			options.Cron = crontab.Debian
		}
		options.System = new(false)
		result, err := crontab.Import([]crontab.File{{Path: "root", Place: crontab.Place(place % 3), Text: text}}, options)
		require.NoError(t, err)
		if result.LeftOut > 0 {
			assert.Contains(t, notesOf(result), "left out")
		}
		if len(result.Jobs) == 0 {
			return
		}

		var jobsText bytes.Buffer
		require.NoError(t, result.Write(&jobsText))
		var set jobfile.Set
		require.NoError(t, set.Read("jobs.yaml", &jobsText))
		require.Equal(t, result.Jobs, set.Jobs)

		workerText, err := result.WorkerText()
		require.NoError(t, err)
		worker, err := workerfile.Parse(workerText)
		require.NoError(t, err)
		for _, job := range result.Jobs {
			want, _ := result.Worker.Handler(job.Handler)
			got, found := worker.Handler(job.Handler)
			require.True(t, found)
			require.Equal(t, want.Command, got.Command)
			require.Equal(t, want.Stdin, got.Stdin)
			require.Equal(t, want.Env, got.Env)
		}
	})
}
