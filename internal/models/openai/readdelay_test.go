package openai

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models/httpchat"
)

// Under TLS each token is a record of its own, and must not earn a delay of its own.
func TestTokensThatGatherDuringAReadDelayArriveTogether(t *testing.T) {
	const gathered = 5
	for name, start := range map[string]func(http.Handler) *httptest.Server{"plain": httptest.NewServer, "TLS": httptest.NewTLSServer} {
		t.Run(name, func(t *testing.T) {
			delaying := make(chan struct{})
			written := make(chan struct{})
			server := start(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				send := func(data string) {
					fmt.Fprintf(w, "data: %s\n\n", data)
					w.(http.Flusher).Flush()
				}
				for i := range 1 + gathered {
					send(`{"choices":[{"delta":{"content":"a"}}]}`)
					if i == 0 {
						<-delaying
					}
				}
				send("[DONE]")
				close(written)
			}))
			defer server.Close()
			transport := httpchat.NewTransport()
			defer transport.CloseIdleConnections()
			transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig

			var mu sync.Mutex
			var seen string
			readDelay := func() time.Duration {
				mu.Lock()
				defer mu.Unlock()
				if seen == "a" {
					close(delaying)
					<-written
				}
				if seen != "" {
					seen += "|"
				}
				return 20 * time.Millisecond
			}
			request := &model.Request{Messages: []model.Message{{Role: model.RoleUser, Text: "Hi"}}, ReadDelay: readDelay}
			p := newProvider(&config{Config: httpchat.Config{BaseURL: server.URL, Model: "m"}}, transport)
			_, err := p.Stream(t.Context(), request, textOnly(func(text string) {
				mu.Lock()
				defer mu.Unlock()
				seen += text
			}))
			mu.Lock()
			defer mu.Unlock()
			// The transport's own next read may come at any point after the body's end.
			delays := strings.Count(seen, "|")
			if err != nil || !strings.HasPrefix(seen, "a|") || strings.Count(seen, "a") != 1+gathered || delays > 3 {
				t.Errorf("text and delays came as %q, %v; want one token, a delay and the rest together", seen, err)
			}
		})
	}
}
