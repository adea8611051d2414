package worker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWorkerIsOnTheNetworkOnlyIfACenterIs(t *testing.T) {
	assert.Equal(t, "127.0.0.1", hostFor([]string{"localhost:8080", "https://127.0.0.1/jobs", "http://[::1]:8080"}))
	assert.Empty(t, hostFor([]string{"http://127.0.0.1:8080", "https://jobs.example.com"}))
}

func TestAWorkerKeepsItsPort(t *testing.T) {
	dir := t.TempDir()
	first, err := ListenFor(nil, dir)
	require.NoError(t, err)
	meanwhile, err := ListenFor(nil, dir)
	require.NoError(t, err, "a port that is taken stops nothing")
	require.NoError(t, meanwhile.Close())
	require.NoError(t, first.Close())

	again, err := ListenFor(nil, dir)
	require.NoError(t, err)
	defer again.Close()
	assert.Equal(t, first.Addr().String(), again.Addr().String())
}
