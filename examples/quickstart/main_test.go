package main

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestItGoesOnAfterAPanicAndStops(t *testing.T) {
	for interruptAfter, ticks := range map[time.Duration]int{time.Hour: 4, 3500 * time.Millisecond: 3} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), interruptAfter)
			defer cancel()
			var out strings.Builder
			require.NoError(t, run(ctx, &out))
			assert.Equal(t, ticks, strings.Count(out.String(), " tick\n"))
			assert.Contains(t, out.String(), "buggy failed, and the rest go on: panic: a bug")
			assert.True(t, strings.HasSuffix(out.String(), "stopped\n"))
		})
	}
}
