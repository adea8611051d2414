package modeltest

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A journal is the story of one trial. It gives a failure's story to the test itself:
// rapid would tell it by running the trial again, but backoffs are partly random, so
// that run can take another way.
type journal struct {
	*rapid.T
	test  *testing.T
	lines []string
}

func (j *journal) Logf(format string, args ...any) {
	j.lines = append(j.lines, fmt.Sprintf(format, args...))
}

func (j *journal) Errorf(format string, args ...any) {
	if !j.test.Failed() {
		j.test.Errorf("%s\n%s", strings.Join(j.lines, "\n"), fmt.Sprintf(format, args...))
	}
	j.Fail()
}
