package worker

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWorkerFileKeepsItsFolder(t *testing.T) {
	base := t.TempDir()
	start := func(paths ...string) []string {
		var workers []*Worker
		for _, path := range paths {
			workers = append(workers, &Worker{path: path})
		}
		dirs, err := Dirs(base, workers)
		require.NoError(t, err)
		for _, dir := range dirs {
			require.NoError(t, os.MkdirAll(dir, 0o700))
		}
		return dirs
	}
	assert.Equal(t, []string{base}, start("/a"))
	ofB := start("/b", "/a")[0]
	assert.NotEqual(t, base, ofB)
	assert.Equal(t, []string{base, ofB}, start("/a", "/b"))
	assert.Equal(t, []string{ofB}, start("/b"))
	assert.Equal(t, []string{ofB, base}, start("/b", "/moved/a"))
}
