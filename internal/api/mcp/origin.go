package mcp

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
)

// checkOrigin refuses a request from a page that is not allowed, as the MCP
// specification requires, and answers CORS for a page that is. A request
// without an Origin header passes.
func (s *Service) checkOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Vary", "Origin")
		origins := r.Header.Values("Origin")
		if len(origins) > 0 {
			if len(origins) > 1 || !s.allowsOrigin(origins[0], r.Host) {
				const message = "%s does not take requests from the origin %.200q; " +
					"add it to mcp.allowedOrigins in the server's config"
				fault.New(fault.Forbidden, message, Path, strings.Join(origins, ", ")).Write(w)
				return
			}
			header.Set("Access-Control-Allow-Origin", origins[0])
			header.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After")
		}
		if r.Method == http.MethodOptions {
			answerPreflight(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// answerPreflight needs no key, as a browser sends none with it. It allows any
// header, because MCP's own differ between versions and tools.
func answerPreflight(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
}

func (s *Service) allowsOrigin(sent, host string) bool {
	origin := agent.Origin(sent)
	if origin == "" || agent.CheckOrigin("Origin", sent) != nil {
		return false
	}
	listed := slices.ContainsFunc(s.AllowedOrigins, func(allowed string) bool { return agent.Origin(allowed) == origin })
	return listed || origin == agent.Origin(s.PublicURL) || isOwnAddress(origin, host)
}

// isOwnAddress reports whether origin is the IP address or localhost that the
// request was sent to. A DNS name never counts: after DNS rebinding, Origin and
// Host agree on a name that belongs to somebody else.
func isOwnAddress(origin, host string) bool {
	page, err := url.Parse(origin)
	if err != nil || page.Scheme != "http" && page.Scheme != "https" {
		return false
	}
	server, err := url.Parse(agent.Origin(page.Scheme + "://" + host))
	if err != nil || page.Port() != server.Port() {
		return false
	}
	if isLoopback(page.Hostname()) && isLoopback(server.Hostname()) {
		return true
	}
	return page.Hostname() == server.Hostname() && net.ParseIP(page.Hostname()) != nil
}

func isLoopback(hostname string) bool {
	return hostname == "localhost" || net.ParseIP(hostname).IsLoopback()
}
