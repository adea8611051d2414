package metrics

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/guard"
)

// Trace returns middleware that records a span for each attempt, named after
// the task. The task's context carries the span. A nil provider means
// OpenTelemetry's global one.
func Trace(provider trace.TracerProvider) facade.Middleware {
	if provider == nil {
		provider = otel.GetTracerProvider()
	}
	tracer := provider.Tracer("github.com/punctual/punctual/metrics")
	return func(ctx context.Context, run facade.Run, next facade.Task) (err error) {
		name := validText(run.Task)
		ctx, span := tracer.Start(ctx, name, trace.WithAttributes(
			attribute.String("punctual.task", name),
			attribute.String("punctual.planned", run.Planned.Format(time.RFC3339Nano)),
			attribute.Int("punctual.attempt", run.Attempt),
		))
		guard.Try(ctx, next, func(outcome error) {
			err = outcome
			end(span, err)
		})
		return err
	}
}

func end(span trace.Span, err error) {
	defer span.End()
	if err == nil {
		return
	}
	var stack []attribute.KeyValue
	if panicked, ok := errors.AsType[*errorhandling.PanicError](err); ok {
		stack = append(stack, attribute.String("exception.stacktrace", string(panicked.Stack)))
	}
	span.RecordError(err, trace.WithAttributes(stack...))
	span.SetStatus(codes.Error, validText(err.Error()))
}

// validText makes text UTF-8, which Prometheus and OTLP both insist on.
func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
