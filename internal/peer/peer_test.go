package peer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/peer"
)

func TestCleanAddress(t *testing.T) {
	for typed, want := range map[string]string{
		"10.0.0.5:9999":             "http://10.0.0.5:9999/",
		" HTTP://Host:1/Prefix//\r": "http://host:1/Prefix/",
		"https://[::1]:1":           "https://[::1]:1/",
	} {
		got, err := peer.CleanAddress(typed)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, typed := range []string{"", "file:///tmp", "host:port", "http://user:s3cret@host", "host/?a", "a b", strings.Repeat("a", 256)} {
		_, err := peer.CleanAddress(typed)
		require.Error(t, err, typed)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}
