package imports_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

func TestAJobFileCanBeReadHoweverManyNotesItHas(t *testing.T) {
	var result imports.Result
	for i := range 10_000 {
		result.About(fmt.Sprint("line ", i))("%s", strings.Repeat("n", 300))
	}
	result.About("a line")("%s", strings.Repeat("n", 3<<20))
	for i := range 40 {
		result.Jobs = append(result.Jobs, jobs.Job{Name: fmt.Sprint("job-", i), Params: strings.Repeat("p", 60_000)})
	}
	var text bytes.Buffer
	require.NoError(t, result.Write(&text))

	count := 0
	countItems := func(string) func(*document.Node) error {
		return func(*document.Node) error { count++; return nil }
	}
	require.NoError(t, document.Scan(text.Bytes(), countItems, func(*document.Node) error { return nil }))
	assert.Equal(t, 40, count)
}
