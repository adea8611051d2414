package logend_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/jobs/internal/logend"
)

func TestALogThatFitsIsKeptWhole(t *testing.T) {
	for _, log := range []string{"", "one\ntwo\n", strings.Repeat("x", logend.Max)} {
		assert.Equal(t, log, logend.Of(log))
	}
}

func TestTheEndOfAnyLogCanBeStored(t *testing.T) {
	for _, filler := range []string{"x", "line\n", "数", "😀", "\x00", "\xff", "a\xff"} {
		for extra := range 5 {
			last := "last" + strings.Repeat("!", extra) + "\n"
			end := logend.Of(strings.Repeat(filler, logend.Max) + last)
			assert.LessOrEqual(t, len(end), logend.Max)
			assert.True(t, utf8.ValidString(end) && !strings.Contains(end, "\x00"), "%q", filler)
			assert.True(t, strings.HasPrefix(end, "…") && strings.HasSuffix(end, last), "%q", filler)
			assert.Equal(t, end, logend.Of(end), "a center keeps all that a worker has cut")
		}
	}
}
