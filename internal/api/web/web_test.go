package web

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func request(method, route string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, route, nil)
	w := httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	Handler().ServeHTTP(w, r)
	return w
}

func TestRoutes(t *testing.T) {
	for route, want := range map[string]string{
		"/": "text/html", "/manager": "text/html", "/manager/sessions/a/b.js": "text/html",
		"/widget.js": "text/javascript", "/client.js": "text/javascript", "/assets/demo.css": "text/css",
	} {
		w := request(http.MethodGet, route)
		header := w.Header()
		hasType := strings.HasPrefix(header.Get("Content-Type"), want)
		if w.Code != http.StatusOK || !hasType || header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s: %d %v, want %s", route, w.Code, header, want)
		}
		isPage := want == "text/html"
		hasPolicy := strings.Contains(header.Get("Content-Security-Policy"), "script-src 'self';")
		openToAll := header.Get("Access-Control-Allow-Origin") == "*"
		if hasPolicy != isPage || openToAll == isPage {
			t.Errorf("%s: a page has a policy, and anything else is open to other sites; got %v", route, header)
		}
	}
	for _, route := range []string{"/managers", "/demo.html", "/assets/", "/assets/none.js", "/assets/../manager.html"} {
		if w := request(http.MethodGet, route); w.Code != http.StatusNotFound {
			t.Errorf("%s: %d, want 404", route, w.Code)
		}
	}
	if w := request(http.MethodPost, "/"); w.Code != http.StatusMethodNotAllowed {
		t.Errorf("POST /: %d, want 405", w.Code)
	}
}

func TestCompressionAndRevalidation(t *testing.T) {
	plain := request(http.MethodGet, "/widget.js", "Accept-Encoding", "gzip;q=0, br")
	packed := request(http.MethodGet, "/widget.js", "Accept-Encoding", "br, gzip")
	if size := packed.Body.Len(); size > 60_000 {
		t.Errorf("the widget is %d bytes gzipped, over 60 KB", size)
	}
	zip, err := gzip.NewReader(packed.Body)
	if err != nil {
		t.Fatal(err)
	}
	if unpacked, err := io.ReadAll(zip); err != nil || !bytes.Equal(unpacked, plain.Body.Bytes()) {
		t.Errorf("the two encodings differ (%v)", err)
	}
	etag := packed.Header().Get("ETag")
	if w := request(http.MethodGet, "/widget.js", "Accept-Encoding", "gzip", "If-None-Match", etag); w.Code != http.StatusNotModified {
		t.Errorf("a fresh copy got %d, want 304", w.Code)
	}
	if w := request(http.MethodGet, "/widget.js", "If-None-Match", etag); w.Code != http.StatusOK {
		t.Errorf("another encoding's ETag got %d, want 200", w.Code)
	}
}
