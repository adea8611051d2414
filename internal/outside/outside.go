// Package outside reads test data that is kept outside the repository, in the
// folder that PUNCTUAL_SHARED names.
package outside

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Lines decodes a file with one JSON value to a line. Without the folder, it skips the test.
func Lines[T any](t *testing.T, name string) []T {
	t.Helper()
	dir := os.Getenv("PUNCTUAL_SHARED")
	if dir == "" {
		t.Skip("set PUNCTUAL_SHARED to a folder that has " + name)
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	var values []T
	for line := range bytes.Lines(data) {
		var value T
		require.NoError(t, json.Unmarshal(line, &value))
		values = append(values, value)
	}
	require.NotEmpty(t, values)
	return values
}
