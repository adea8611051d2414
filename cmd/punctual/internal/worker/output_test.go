package worker

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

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

func TestALineWithNoEndIsLoggedWhileTheCommandRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logged := make(chan string, 10)
		o := &output{print: func(batch string) { logged <- batch }}
		after := func(text string, wait time.Duration) (batches []string) {
			_, _ = io.WriteString(o, text)
			time.Sleep(wait)
			synctest.Wait()
			for len(logged) > 0 {
				batches = append(batches, <-logged)
			}
			return batches
		}
		assert.Empty(t, after("copying.", lineEndWait/2))
		assert.Equal(t, []string{"copying.."}, after("."+"对"[:2], lineEndWait/2))
		assert.Equal(t, []string{"对 done"}, after("对"[2:]+" done", lineEndWait))
		assert.Empty(t, after("\r\n", lineEndWait))
		assert.Equal(t, "copying..对 done", o.summary())

		block := strings.Repeat("x", blockSize)
		assert.Empty(t, after(block, time.Hour))
		assert.Equal(t, []string{block + "y"}, after("y\n", 0))
	})
}
