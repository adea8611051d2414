package metrics

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/internal/guard"
)

// Trace returns middleware that records a span for each attempt, named after
// the task. The task's context carries the span. If a durable run has a
// TraceParent, the span is linked to the span that it names.
//
// A nil provider means OpenTelemetry's global one.
func Trace(provider trace.TracerProvider) facade.Middleware {
	start := newTracer(provider)
	return func(ctx context.Context, run facade.Run, next facade.Task) (err error) {
		ctx, end := start(ctx, event.Attempt{
			Task: run.Task, RunID: run.ID, Planned: run.Planned, Number: run.Attempt, TraceParent: run.TraceParent,
		})
		guard.Try(ctx, next, func(outcome error) {
			err = outcome
			end(err)
		})
		return err
	}
}

// TraceWorker is [Trace] for a remote worker. Set the Tracer of its xxl.Config to the result.
func TraceWorker(provider trace.TracerProvider) event.Tracer { return newTracer(provider) }

const traceParentHeader = "traceparent"

// TraceParent returns the W3C traceparent of the span in ctx, or "" if ctx has no span.
// Pass it to jobs.WithTraceParent, which stores that text with each request.
func TraceParent(ctx context.Context) string {
	headers := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, headers)
	return headers[traceParentHeader]
}

func newTracer(provider trace.TracerProvider) event.Tracer {
	if provider == nil {
		provider = otel.GetTracerProvider()
	}
	tracer := provider.Tracer("github.com/punctual/punctual/metrics")
	return func(ctx context.Context, attempt event.Attempt) (context.Context, func(error)) {
		ctx, span := tracer.Start(ctx, validText(attempt.Task),
			trace.WithAttributes(attributesOf(attempt)...),
			trace.WithLinks(linksTo(attempt.TraceParent)...),
		)
		return ctx, func(outcome error) { endSpan(span, outcome) }
	}
}

func attributesOf(attempt event.Attempt) []attribute.KeyValue {
	attributes := []attribute.KeyValue{
		attribute.String("punctual.task", validText(attempt.Task)),
		attribute.String("punctual.planned", attempt.Planned.Format(time.RFC3339Nano)),
		attribute.Int("punctual.attempt", attempt.Number),
	}
	if attempt.RunID != 0 {
		attributes = append(attributes, attribute.Int64("punctual.run", attempt.RunID))
	}
	if attempt.Shards > 1 {
		attributes = append(attributes, attribute.Int("punctual.shard", attempt.Shard))
	}
	return attributes
}

// linksTo returns a link to the span that traceParent names, or none if it names no span.
// That span is not made the parent, because a run may start days after its trace has ended.
func linksTo(traceParent string) []trace.Link {
	headers := propagation.MapCarrier{traceParentHeader: traceParent}
	link := trace.LinkFromContext(propagation.TraceContext{}.Extract(context.Background(), headers))
	if !link.SpanContext.IsValid() {
		return nil
	}
	return []trace.Link{link}
}

func endSpan(span trace.Span, outcome error) {
	defer span.End()
	switch {
	case errors.Is(outcome, event.ErrPostponed):
		span.SetAttributes(attribute.String("punctual.outcome", "postponed"))
	case outcome != nil:
		var stack []attribute.KeyValue
		if panicked, ok := errors.AsType[*errorhandling.PanicError](outcome); ok {
			stack = append(stack, attribute.String("exception.stacktrace", string(panicked.Stack)))
		}
		span.RecordError(outcome, trace.WithAttributes(stack...))
		span.SetStatus(codes.Error, validText(outcome.Error()))
	}
}

// validText replaces bytes that are not UTF-8, which Prometheus and OTLP both refuse.
func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
