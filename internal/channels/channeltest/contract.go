package channeltest

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// Open makes a channel from its type's own config keys.
func Open(t testing.TB, factory channel.Factory, keys map[string]any) channel.Channel {
	t.Helper()
	decode := func(into any) error { return strictjson.Decode(jsonx.Must(keys), into) }
	adapter, err := factory(channel.Config{ID: "test", Decode: decode})
	if err != nil {
		t.Fatal(err)
	}
	return adapter
}

// Run checks what every channel that speaks HTTP must do. keys are its config, to which Run adds baseUrl.
func Run(t *testing.T, factory channel.Factory, keys map[string]any) {
	at := func(t *testing.T, baseURL string) channel.Channel {
		keys := maps.Clone(keys)
		keys["baseUrl"] = baseURL
		return Open(t, factory, keys)
	}

	t.Run("an unsigned webhook is forbidden", func(t *testing.T) {
		request := httptest.NewRequest(http.MethodPost, "/channels/test", nil)
		_, err := at(t, "").Receive(t.Context(), channel.Webhook{Request: request, Body: []byte("{}")})
		if refusal, ok := errors.AsType[*channel.WebhookError](err); !ok || !refusal.Forbidden {
			t.Errorf("got %v", err)
		}
	})

	t.Run("a service that cannot be reached is tried again", func(t *testing.T) {
		server := httptest.NewServer(nil)
		server.Close()
		wantSent(t, at(t, server.URL), channel.Retrying)
	})

	const hangUp = 0
	for status, want := range map[int]channel.Status{
		http.StatusTooManyRequests:   channel.Retrying,
		http.StatusBadRequest:        channel.Failed,
		http.StatusBadGateway:        channel.Unknown,
		http.StatusTemporaryRedirect: channel.Unknown,
		hangUp:                       channel.Unknown,
	} {
		t.Run("one request that ends as "+string(want), func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				_, _ = io.Copy(io.Discard, r.Body)
				if status == hangUp {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Location", "/again")
				w.WriteHeader(status)
			}))
			defer server.Close()
			wantSent(t, at(t, server.URL), want)
			if requests.Load() != 1 {
				t.Errorf("status %d: %d requests", status, requests.Load())
			}
		})
	}
}

func wantSent(t *testing.T, adapter channel.Channel, want channel.Status) {
	t.Helper()
	got, err := adapter.Send(t.Context(), channel.Outbound{
		To:      channel.Address{Phone: "+15550101"},
		Message: channel.Message{Kind: channel.KindText, Text: "Hello"},
		Part:    1,
	})
	if err != nil {
		got.Status = channel.Unknown
	}
	if got.Status != want {
		t.Errorf("got %+v and %v, want %s", got, err, want)
	}
}
