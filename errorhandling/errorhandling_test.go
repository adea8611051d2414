package errorhandling_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/internal/guard"
)

var errBoom = errors.New("boom")

func TestWrapKeepsTheValueAndTheStack(t *testing.T) {
	var p *errorhandling.PanicError
	err := errorhandling.Wrap(func(context.Context) error { panic(errBoom) })(t.Context())
	require.ErrorAs(t, err, &p)
	assert.ErrorIs(t, err, errBoom)
	assert.Contains(t, string(p.Stack), "TestWrapKeepsTheValueAndTheStack")

	t.Setenv("GODEBUG", "panicnil=1")
	assert.ErrorAs(t, errorhandling.Wrap(func(context.Context) error { panic(nil) })(t.Context()), &p)
	assert.Nil(t, p.Value)
}

func TestTrySeesAGoexit(t *testing.T) {
	outcome := make(chan error)
	go guard.Try(t.Context(), func(context.Context) error { runtime.Goexit(); return nil }, func(err error) { outcome <- err })
	assert.ErrorIs(t, <-outcome, errorhandling.ErrGoexit)
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { panic("no disk") }

func TestAFailureIsLoggedWhenItsHandlerPanics(t *testing.T) {
	var log strings.Builder
	handler := errorhandling.Handler(func(errorhandling.Failure) { panic("in the handler") })
	failure := errorhandling.Failure{Task: "two\nlines", Err: errBoom}
	event.Report(handler, slog.New(slog.NewTextHandler(&log, nil)), failure)
	assert.Contains(t, log.String(), "in the handler")
	assert.Contains(t, log.String(), `task="two\nlines"`)
	assert.NotPanics(t, func() { event.Report(handler, slog.New(slog.NewTextHandler(brokenWriter{}, nil)), failure) })
}

func TestBackoff(t *testing.T) {
	retry := errorhandling.Retry{Attempts: 1000, FirstBackoff: time.Second}
	for attempt, least := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 5: 16 * time.Second, 999: 10 * time.Minute} {
		wait, again := retry.Backoff(attempt, errBoom)
		assert.True(t, again)
		assert.GreaterOrEqual(t, wait, least)
		assert.LessOrEqual(t, wait, least+least/5)
	}
	for attempt, err := range map[int]error{1000: errBoom, 1: nil, 2: fmt.Errorf("wrapped: %w", errorhandling.Permanent(errBoom))} {
		_, again := retry.Backoff(attempt, err)
		assert.False(t, again)
	}
	wait, _ := errorhandling.Retry{Attempts: 9, FirstBackoff: math.MaxInt64}.Backoff(5, errBoom)
	assert.Equal(t, time.Duration(math.MaxInt64), wait)
	assert.NoError(t, errorhandling.Permanent(nil))
}

func ExampleWrap() {
	task := errorhandling.Wrap(func(context.Context) error { panic("out of cheese") })
	fmt.Println(task(context.Background()))
	// Output: panic: out of cheese
}

func ExamplePermanent() {
	retry := errorhandling.Retry{Attempts: 5, FirstBackoff: time.Second}
	_, again := retry.Backoff(1, errorhandling.Permanent(errors.New("no such account")))
	fmt.Println(again)
	// Output: false
}
