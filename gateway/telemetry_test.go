package gateway_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

// A collector is an OTLP receiver, and a log's destination.
type collector struct {
	mu    sync.Mutex
	spans []*tracepb.Span
	// all is every byte received.
	all bytes.Buffer
}

func startCollector(t *testing.T) *collector {
	c := &collector{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = c.Write(body)
		var traces tracepb.TracesData
		if r.URL.Path == "/v1/traces" && proto.Unmarshal(body, &traces) == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.spans = append(c.spans, traces.ResourceSpans[0].ScopeSpans[0].Spans...)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	return c
}

func (c *collector) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.all.Write(p)
}

func (c *collector) span(t *testing.T, trace, name string) *tracepb.Span {
	t.Helper()
	i := slices.IndexFunc(c.spans, func(s *tracepb.Span) bool { return s.Name == name && hex.EncodeToString(s.TraceId) == trace })
	if i < 0 {
		t.Fatalf("no span %q in trace %s among %v", name, trace, c.spans)
	}
	return c.spans[i]
}

func TestATurnIsTracedAndNothingPrivateLeaves(t *testing.T) {
	const (
		first, second, caller = "4bf92f3577b34da6a3ce929d0e0e4736", "0af7651916cd43dd8448eb211c80319c", "00f067aa0ba902b7"
		private               = "zebracorn"
	)
	c := startCollector(t)
	page := filepath.Join(t.TempDir(), "help.md")
	if err := os.WriteFile(page, []byte("# Help\n\nAll about "+private), 0o600); err != nil {
		t.Fatal(err)
	}
	s := setup(t, nil, gt.Object{
		"knowledge": []string{page}, "objects": gt.Object{"orders": []gt.Object{{"id": private}}},
		"tools": []gt.Object{{"name": "orders", "type": "object_query", "description": "Find orders.", "collection": "orders"}},
	})
	s.Logger = slog.New(slog.NewJSONHandler(c, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s.Model.Script(
		modeltest.Call("orders", `{}`).Call(private, `{}`),
		modeltest.Text(private),
		modeltest.Status(400, "cannot read "+private),
	)
	n := gt.Start(t, s)

	socket, _, err := n.TryDial(t, "/interact", http.Header{"Traceparent": {"00-" + first + "-" + caller + "-01"}})
	if err != nil {
		t.Fatal(err)
	}
	socket.Send(message(private, gt.Object{"prompt": private}))
	wantAnswer(t, socket.Drain())
	traced := message(private, gt.Object{"traceparent": "00-" + second + "-" + caller + "-01"})
	if x := n.Interact(t, ana, traced); x.ErrorCode() != "MODEL_ERROR" {
		t.Fatalf("got %v", x.Frames)
	}
	_, _ = c.Write([]byte(scrape(t, n)))
	if err := n.Gateway.Shutdown(context.Background()); err != nil {
		t.Fatal(err)
	}

	turn := c.span(t, first, "invoke_agent support")
	if parent := hex.EncodeToString(turn.ParentSpanId); parent != caller {
		t.Errorf("the turn's parent is %s, want the caller's span", parent)
	}
	for name, attribute := range map[string]string{
		"retrieval": "gen_ai.operation.name", "chat mock-model": "gen_ai.usage.output_tokens",
		"execute_tool orders": "gen_ai.tool.name", "execute_tool unknown": "error.type", "commit": "",
	} {
		if span := c.span(t, first, name); !bytes.Equal(span.ParentSpanId, turn.SpanId) || !strings.Contains(span.String(), attribute) {
			t.Errorf("want a child of the turn with %q, got %v", attribute, span)
		}
	}
	if failed := c.span(t, second, "invoke_agent support"); failed.Status.Code != tracepb.Status_STATUS_CODE_ERROR {
		t.Errorf("the failed turn's span is %v", failed)
	}
	for _, wanted := range []string{`"trace_id":"` + first, `"trace_id":"` + second, "turnway.turns"} {
		if !strings.Contains(c.all.String(), wanted) {
			t.Errorf("neither the log nor the collector has %s", wanted)
		}
	}
	for _, secret := range []string{private, ana, modeltest.APIKey} {
		if strings.Contains(c.all.String(), secret) {
			t.Errorf("%q is in a trace, a metric or the log", secret)
		}
	}
}

func TestAFallbackIsTracedUnderItsOwnProvider(t *testing.T) {
	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	c := startCollector(t)
	s := setup(t, nil, nil)
	spare := modeltest.Start(t)
	first := s.Model.Config()
	second := spare.AnthropicConfig()
	first.Fallback = "spare"
	second.Model = "spare-model"
	s.Config["models"] = gt.Object{"default": first, "spare": second}
	s.Model.Script(modeltest.Status(401, "no"))
	spare.Script(modeltest.Text("Yes.").Cached(9))
	n := gt.Start(t, s)
	x := n.Interact(t, ana, message("a", gt.Object{"traceparent": "00-" + trace + "-00f067aa0ba902b7-01"}))
	if got := x.Metadata().Int("cachedTokens"); got != 9 {
		t.Errorf("cachedTokens = %d", got)
	}
	awaitMetric(t, n, `turnway_cached_tokens_total{agent="support"}`, 9, 9)
	if err := n.Gateway.Shutdown(context.Background()); err != nil {
		t.Fatal(err)
	}
	for name, parts := range map[string][]string{
		"chat mock-model":  {`"openai"`, "MODEL_ERROR"},
		"chat spare-model": {`"anthropic"`, "gen_ai.response.model", "gen_ai.usage.cache_read.input_tokens"},
	} {
		for _, part := range parts {
			if span := c.span(t, trace, name); !strings.Contains(span.String(), part) {
				t.Errorf("want %s in %v", part, span)
			}
		}
	}
}

func TestMetricsFollowTurnsAndStayOffThePublicPort(t *testing.T) {
	t.Parallel()
	refund := gt.Object{"name": "refund", "type": "action", "description": "Refund.", "url": "http://127.0.0.1:1/"}
	s := setup(t, nil, gt.Object{"tools": []gt.Object{refund}})
	s.Model.Script(modeltest.Text("See [this](javascript:alert(1))."), modeltest.Call("refund", `{}`))
	n := gt.Start(t, s)
	awaitMetric(t, n, `turnway_turns_total{outcome="failed"}`, 0, 0)
	watcher := n.Watch(t, ana, "support", "")
	wantAnswer(t, n.Interact(t, "", message("a")))
	n.Interact(t, "", message("b"))
	watcher.Until("review_request")
	for series, value := range map[string]float64{
		`turnway_turns_total{outcome="answered"}`: 1, `turnway_turns_total{outcome="review"}`: 1,
		`turnway_tokens_total{agent="support",type="output"}`: 2 * modeltest.OutputTokens,
		"turnway_sockets_open":                                1, "turnway_reviews_open": 1, "turnway_turn_duration_seconds_count": 2,
	} {
		awaitMetric(t, n, series, value, value)
	}
	for _, series := range []string{
		"turnway_first_frame_seconds_count",
		"turnway_fanout_lag_seconds_count",
		"turnway_reviews_oldest_age_seconds",
	} {
		awaitMetric(t, n, series, 0.001, 1000)
	}
	if !strings.Contains(scrape(t, n), "turnway_sanitizer_drops_total{rule=") {
		t.Error("the removed link was not counted")
	}
	private := strings.TrimSuffix(metricsURL(n), "/metrics")
	for url, status := range map[string]int{private + "/debug/pprof/heap": 200, n.URL + "/debug/pprof/heap": 404, n.URL + "/metrics": 404} {
		if r, err := gt.Fetch(http.MethodGet, url, nil, ""); err != nil || r.Status != status {
			t.Errorf("%s: %d, %v; want %d", url, r.Status, err, status)
		}
	}
}
