package frontend

import (
	"context"
	"net/http"
	"net/url"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
)

const exposedHeaders = "Retry-After, WWW-Authenticate, X-Vercel-AI-UI-Message-Stream, " +
	stateHeader + ", " + handledByHeader + ", " + seqHeader

// allowOrigin lets a page read the response, unless the agent is public and refuses its origin.
// A private agent and a missing one allow every origin alike: only a key gets an answer
// from them, and a browser adds no key by itself.
func (s *Service) allowOrigin(ctx context.Context, header http.Header, agentID, origin string) error {
	header.Set("Vary", "Origin")
	if origin == "" {
		return nil
	}
	visitor, err := s.Turns.Guard.Identify(ctx, access.Credentials{Origin: origin})
	if err == nil {
		_, err = s.Turns.Guard.Agent(ctx, visitor, agentID, access.Viewer)
	}
	if fault.Is(err, fault.Forbidden) {
		return err
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", exposedHeaders)
	return nil
}

// answerPreflight allows any header, because each client library adds some of its own.
func answerPreflight(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Access-Control-Allow-Methods", "GET, POST")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
}

// originOf returns the origin of the page that made a request. A browser sends no Origin with
// a GET to the page's own origin, as when the page's server is a proxy for this one.
func originOf(r *http.Request) string {
	origin := r.Header.Get("Origin")
	if origin != "" || r.Header.Get("Sec-Fetch-Site") != "same-origin" {
		return origin
	}
	page, err := url.Parse(r.Referer())
	if err != nil || page.Host == "" {
		return ""
	}
	return page.Scheme + "://" + page.Host
}
