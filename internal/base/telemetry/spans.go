package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Names from the semantic conventions for generative AI.
const (
	keyOperation     = attribute.Key("gen_ai.operation.name")
	keyProvider      = attribute.Key("gen_ai.provider.name")
	keyAgent         = attribute.Key("gen_ai.agent.name")
	keyModel         = attribute.Key("gen_ai.request.model")
	keyResponseModel = attribute.Key("gen_ai.response.model")
	keyTool          = attribute.Key("gen_ai.tool.name")
	keyInputTokens   = attribute.Key("gen_ai.usage.input_tokens")
	keyOutputTokens  = attribute.Key("gen_ai.usage.output_tokens")
	keyCachedTokens  = attribute.Key("gen_ai.usage.cache_read.input_tokens")
)

// A Span is a step of a turn. The zero Span records nothing.
type Span struct{ span trace.Span }

// TraceParent returns a caller's W3C traceparent in its normal form, or "" if it is not one.
func TraceParent(given string) string {
	if given == "" {
		return ""
	}
	return TraceParentOf(withParent(context.Background(), given))
}

// TraceParentOf returns the W3C traceparent of ctx's span, or "" if it has none.
func TraceParentOf(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier.Get("traceparent")
}

func withParent(ctx context.Context, traceParent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceParent})
}

// Traced reports whether ctx belongs to a trace that is being kept.
func Traced(ctx context.Context) bool { return trace.SpanContextFromContext(ctx).IsSampled() }

// Turn starts a turn's span, as a child of traceParent unless that is "".
func (t *Telemetry) Turn(ctx context.Context, traceParent, agent, turnID string) (context.Context, Span) {
	if traceParent != "" {
		ctx = withParent(ctx, traceParent)
	}
	return t.start(ctx, trace.SpanKindInternal, "invoke_agent", agent, keyAgent.String(agent),
		attribute.String("turnway.turn.id", turnID))
}

// Retrieval starts the span of a knowledge search.
func (t *Telemetry) Retrieval(ctx context.Context) (context.Context, Span) {
	return t.start(ctx, trace.SpanKindInternal, "retrieval", "")
}

// Chat starts the span of a request to a model.
func (t *Telemetry) Chat(ctx context.Context, provider, model string) (context.Context, Span) {
	return t.start(ctx, trace.SpanKindClient, "chat", model, keyProvider.String(provider), keyModel.String(model))
}

// RemoteAgent starts the span of a remote agent's run.
func (t *Telemetry) RemoteAgent(ctx context.Context, agent, protocol string) (context.Context, Span) {
	return t.start(ctx, trace.SpanKindClient, "invoke_agent", agent, keyAgent.String(agent), keyProvider.String(protocol))
}

// Tool starts the span of a call. name must be a definition's, never the model's own word.
func (t *Telemetry) Tool(ctx context.Context, name string) (context.Context, Span) {
	return t.start(ctx, trace.SpanKindInternal, "execute_tool", name, keyTool.String(name))
}

// Commit starts the span of a write to the log.
func (t *Telemetry) Commit(ctx context.Context) (s Span) {
	if t.tracer != nil {
		_, s.span = t.tracer.Start(ctx, "commit", trace.WithSpanKind(trace.SpanKindClient))
	}
	return s
}

func (t *Telemetry) start(
	ctx context.Context, kind trace.SpanKind, operation, subject string, attributes ...attribute.KeyValue,
) (context.Context, Span) {
	if t.tracer == nil {
		return ctx, Span{}
	}
	name := operation
	if subject != "" {
		name += " " + subject
	}
	all := append([]attribute.KeyValue{keyOperation.String(operation)}, attributes...)
	ctx, span := t.tracer.Start(ctx, name, trace.WithSpanKind(kind), trace.WithAttributes(all...))
	return ctx, Span{span: span}
}

// Usage notes which model answered, and its tokens.
func (s Span) Usage(model string, input, output, cached int) {
	if s.span != nil {
		s.span.SetAttributes(keyResponseModel.String(model), keyInputTokens.Int(input), keyOutputTokens.Int(output),
			keyCachedTokens.Int(cached))
	}
}

// Outcome notes how a turn ended.
func (s Span) Outcome(outcome string) {
	if s.span != nil {
		s.span.SetAttributes(attribute.String("turnway.turn.outcome", outcome))
	}
}

// End closes the span. failure is an error's code, or "" for success; never its
// message, which may quote the chat.
func (s Span) End(failure string) {
	if s.span == nil {
		return
	}
	if failure != "" {
		s.span.SetAttributes(attribute.String("error.type", failure))
		s.span.SetStatus(codes.Error, "")
	}
	s.span.End()
}
