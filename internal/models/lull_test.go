package models

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// Under TLS each token is a record of its own, and must not earn a rest of its own.
func TestTokensThatGatherDuringALullArriveTogether(t *testing.T) {
	const gathered = 5
	for name, start := range map[string]func(http.Handler) *httptest.Server{"plain": httptest.NewServer, "TLS": httptest.NewTLSServer} {
		t.Run(name, func(t *testing.T) {
			resting := make(chan struct{})
			written := make(chan struct{})
			server := start(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				send := func(data string) {
					fmt.Fprintf(w, "data: %s\n\n", data)
					w.(http.Flusher).Flush()
				}
				for i := range 1 + gathered {
					send(`{"choices":[{"delta":{"content":"a"}}]}`)
					if i == 0 {
						<-resting
					}
				}
				send("[DONE]")
				close(written)
			}))
			defer server.Close()
			transport := newTransport()
			defer transport.CloseIdleConnections()
			transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig

			var mu sync.Mutex
			var seen string
			lull := func() time.Duration {
				mu.Lock()
				defer mu.Unlock()
				if seen == "a" {
					close(resting)
					<-written
				}
				if seen != "" {
					seen += "|"
				}
				return 20 * time.Millisecond
			}
			request := &Request{Messages: []Message{{Role: RoleUser, Text: "Hi"}}, ReadDelay: lull}
			_, err := newOpenAI(Config{BaseURL: server.URL, Model: "m"}, transport).Stream(t.Context(), request, func(text string) {
				mu.Lock()
				defer mu.Unlock()
				seen += text
			})
			mu.Lock()
			defer mu.Unlock()
			// The transport's own next read may come at any point after the body's end.
			if lulls := strings.Count(seen, "|"); err != nil || !strings.HasPrefix(seen, "a|") || strings.Count(seen, "a") != 1+gathered || lulls > 3 {
				t.Errorf("text and lulls came as %q, %v; want one token, a lull and the rest together", seen, err)
			}
		})
	}
}
