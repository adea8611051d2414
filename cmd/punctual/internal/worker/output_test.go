package worker

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOutputIsTheSameHoweverItArrives(t *testing.T) {
	long := strings.Repeat("对", maxLine)
	text := "one\r\n\n\xff\x00\n" + long + "\n  10%\r 100% \n \n"
	for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		var lines []string
		o := &output{print: func(batch string) { lines = append(lines, strings.Split(batch, "\n")...) }}
		require.NoError(t, o.copyFrom(source))
		assert.Equal(t, []string{"one", "", "\uFFFD\uFFFD"}, lines[:3])
		assert.Equal(t, long, strings.Join(lines[3:len(lines)-2], ""))
		assert.Equal(t, "100%", o.summary())
	}
}
