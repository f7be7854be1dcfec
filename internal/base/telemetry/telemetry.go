// Package telemetry is all that a node tells its operators: traces, metrics and
// profiles. Its methods take names, counts and codes, and nothing that could hold
// a message's text, a key or a session's id.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/contrib/exporters/autoexport"
	"go.opentelemetry.io/otel/attribute"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	scope = "github.com/turnway/turnway"
	// flushTimeout bounds how long an unreachable collector delays a shutdown.
	flushTimeout = 3 * time.Second
)

// Telemetry is safe for concurrent use. It sets none of OpenTelemetry's globals.
type Telemetry struct {
	*instruments
	// tracer is nil unless traces are exported.
	tracer   trace.Tracer
	listener net.Listener
	closers  []func(context.Context) error
}

// Open exports what the OTEL_* variables ask for, and serves /metrics and
// /debug/pprof/ on metricsListen unless that is empty.
func Open(ctx context.Context, metricsListen string) (*Telemetry, error) {
	t := &Telemetry{}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "turnway")),
		resource.WithTelemetrySDK(), resource.WithHost(), resource.WithFromEnv())
	if err == nil {
		err = errors.Join(t.openTraces(ctx, service), t.openMetrics(ctx, service, metricsListen))
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// exported reports whether the environment names a destination for a signal.
// OpenTelemetry's own default is to send to localhost unasked.
func exported(signal string) bool {
	exporter := os.Getenv("OTEL_" + signal + "_EXPORTER")
	if exporter == "none" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return false
	}
	return exporter != "" ||
		os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != "" ||
		os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_ENDPOINT") != ""
}

func (t *Telemetry) openTraces(ctx context.Context, service *resource.Resource) error {
	if !exported("TRACES") {
		return nil
	}
	exporter, err := autoexport.NewSpanExporter(ctx)
	if err != nil {
		return fmt.Errorf("OTEL_TRACES_EXPORTER or OTEL_EXPORTER_OTLP_*: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithResource(service), sdktrace.WithBatcher(exporter))
	t.tracer = provider.Tracer(scope)
	t.closers = append(t.closers, provider.Shutdown)
	return nil
}

func (t *Telemetry) openMetrics(ctx context.Context, service *resource.Resource, listen string) error {
	options := []sdkmetric.Option{sdkmetric.WithResource(service)}
	if listen != "" {
		reader, err := t.serve(listen)
		if err != nil {
			return fmt.Errorf("metricsListen: %w", err)
		}
		options = append(options, sdkmetric.WithReader(reader))
	}

	if exported("METRICS") {
		reader, err := autoexport.NewMetricReader(ctx)
		if err != nil {
			return fmt.Errorf("OTEL_METRICS_EXPORTER or OTEL_EXPORTER_OTLP_*: %w", err)
		}
		options = append(options, sdkmetric.WithReader(reader))
	}

	provider := sdkmetric.NewMeterProvider(options...)
	t.closers = append(t.closers, provider.Shutdown)
	t.instruments = newInstruments(provider.Meter(scope))
	return nil
}

func (t *Telemetry) serve(address string) (sdkmetric.Reader, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reader, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return nil, err
	}

	t.listener, err = net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	// Not pprof.Cmdline: a database URL among the flags may hold a password.
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(t.listener) }() // ends with Close
	t.closers = append(t.closers, func(context.Context) error { return server.Close() })
	return reader, nil
}

// MetricsURL is where Prometheus scrapes, or "".
func (t *Telemetry) MetricsURL() string {
	if t.listener == nil {
		return ""
	}
	return "http://" + t.listener.Addr().String() + "/metrics"
}

// Close sends what is waiting, if the collector answers soon.
func (t *Telemetry) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	for _, closer := range t.closers {
		_ = closer(ctx) // the exporters log their own failures
	}
}
