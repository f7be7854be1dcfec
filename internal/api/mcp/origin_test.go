package mcp

import "testing"

func TestWhichOriginsAreAllowed(t *testing.T) {
	bare := &Service{}
	configured := &Service{
		PublicURL:      "https://Chat.example:443/turnway",
		AllowedOrigins: []string{"http://localhost:6274/", "chrome-extension://abcdef"},
	}
	for _, c := range []struct {
		service      *Service
		origin, host string
		want         bool
	}{
		{bare, "http://127.0.0.1:8080", "127.0.0.1:8080", true},
		{bare, "http://localhost:8080", "127.0.0.1:8080", true},
		{bare, "http://[::1]:8080", "LOCALHOST:8080", true},
		{bare, "https://192.0.2.7", "192.0.2.7:443", true},
		{bare, "http://localhost:6274", "localhost:8080", false},
		{bare, "http://localhost:8080", "192.0.2.7:8080", false},
		{bare, "http://192.0.2.8:8080", "192.0.2.7:8080", false},
		{bare, "ftp://localhost:8080", "localhost:8080", false},
		{bare, "http://rebound.example:8080", "rebound.example:8080", false},
		{bare, "http://localhost.example:8080", "localhost.example:8080", false},
		{bare, "http://localhost", "", false},
		{bare, "null", "localhost", false},
		{bare, "*", "localhost", false},
		{bare, "", "localhost", false},

		{configured, "https://chat.example", "127.0.0.1:8080", true},
		{configured, "http://localhost:6274", "chat.example", true},
		{configured, "chrome-extension://abcdef", "chat.example", true},
		{configured, "http://localhost:8080", "localhost:8080", true},
		{configured, "http://chat.example", "chat.example", false},
		{configured, "https://chat.example:8443", "chat.example", false},
		{configured, "https://chat.example.else.example", "chat.example", false},
		{configured, "https://user@chat.example", "chat.example", false},
		{configured, "https://chat.example/page", "chat.example", false},
	} {
		got := c.service.allowsOrigin(c.origin, c.host)
		if got != c.want {
			t.Errorf("Origin %q at Host %q with the publicUrl %q: allowed is %v", c.origin, c.host, c.service.PublicURL, got)
		}
	}
}
