package metrics_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/metrics"
)

// traced runs a task under the middleware and returns its span.
func traced(t *testing.T, task facade.Task) (span sdktrace.ReadOnlySpan, err error) {
	recorder := tracetest.NewSpanRecorder()
	middleware := metrics.Trace(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)))
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = middleware(t.Context(), facade.Run{Task: "report", Planned: time.Unix(0, 0).UTC(), Attempt: 2}, task)
	}()
	<-done
	require.Len(t, recorder.Ended(), 1)
	return recorder.Ended()[0], err
}

func TestSpanOfASuccess(t *testing.T) {
	var inside trace.SpanContext
	span, err := traced(t, func(ctx context.Context) error {
		inside = trace.SpanContextFromContext(ctx)
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, span.SpanContext(), inside)
	assert.Equal(t, "report", span.Name())
	assert.Equal(t, codes.Unset, span.Status().Code)
	assert.ElementsMatch(t, []attribute.KeyValue{
		attribute.String("punctual.task", "report"),
		attribute.String("punctual.planned", "1970-01-01T00:00:00Z"),
		attribute.Int("punctual.attempt", 2),
	}, span.Attributes())
}

func TestTextThatNamesNoSpanGivesNoLink(t *testing.T) {
	assert.Empty(t, metrics.TraceParent(t.Context()))
	recorder := tracetest.NewSpanRecorder()
	middleware := metrics.Trace(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)))
	for i, text := range []string{"", "request 12", "00-00000000000000000000000000000000-0000000000000000-01"} {
		require.NoError(t, middleware(t.Context(), facade.Run{TraceParent: text}, facade.Func(func() {})))
		assert.Empty(t, recorder.Ended()[i].Links())
	}
}

func TestSpansOfFailures(t *testing.T) {
	failure := errors.New("no")
	span, err := traced(t, func(context.Context) error { return failure })
	assert.Same(t, failure, err)
	assert.Equal(t, sdktrace.Status{Code: codes.Error, Description: "no"}, span.Status())

	span, err = traced(t, func(context.Context) error { panic(failure) })
	require.ErrorIs(t, err, failure)
	recorded := attribute.NewSet(span.Events()[0].Attributes...)
	stack, _ := recorded.Value("exception.stacktrace")
	assert.Contains(t, stack.AsString(), "TestSpansOfFailures")

	span, _ = traced(t, func(context.Context) error { runtime.Goexit(); return nil })
	assert.Contains(t, span.Status().Description, "Goexit")
}
