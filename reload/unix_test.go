//go:build unix

package reload_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/reload"
)

func TestConfigMapSwap(t *testing.T) {
	f := setUp(t)
	// As the kubelet does it: each key links through ..data, which is swapped.
	project := func(version, content string) {
		f.write(version+"/n", content)
		require.NoError(t, os.Symlink(version, f.path("..data_tmp")))
		require.NoError(t, os.Rename(f.path("..data_tmp"), f.path("..data")))
	}
	project("..2027_01_01", "1")
	require.NoError(t, os.Symlink("..data/n", f.path("n")))
	file, dir := f.watch(), f.watchDir()

	project("..2027_01_02", "2")
	require.NoError(t, os.RemoveAll(f.path("..2027_01_01")))
	f.polls(2)

	assert.Equal(t, 2, file.Get())
	assert.Equal(t, reload.Files{"n": []byte("2")}, dir.Get())
	assert.Empty(t, f.failures)
}

func TestPipesAndLoopsDoNotHang(t *testing.T) {
	f := setUp(t)
	f.write("a", "a")
	file, dir := f.watch(), f.watchDir()
	require.NoError(t, os.Remove(f.path("n")))
	require.NoError(t, syscall.Mkfifo(f.path("n"), 0o600))
	f.polls(2)
	assert.ErrorContains(t, file.Err(), "not a regular file")
	assert.Equal(t, reload.Files{"a": []byte("a")}, dir.Get())

	require.NoError(t, os.Symlink(".", f.path("loop")))
	f.polls(2)
	assert.ErrorIs(t, dir.Err(), reload.ErrTooLarge)
}
