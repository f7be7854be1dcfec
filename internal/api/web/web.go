// Package web serves what browsers load: the demo page, the widget, its
// protocol client and Agent Manager. The bundles in dist are built from /web.
package web

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"
)

//go:embed dist
var dist embed.FS

// pagePolicy runs no code but ours. Images and frames are the agents' to choose.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"img-src 'self' https: http: data: blob:; frame-src https:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// contentTypes does not depend on the machine, as package mime's table does.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
}

var acceptsGzip = regexp.MustCompile(`(?i)\bgzip\s*(,|$|;\s*q=(1|0\.0*[1-9]))`)

// A body is one encoding of a file.
type body struct {
	data []byte
	etag string
}

// A file is read and compressed when it is first asked for.
type file struct{ plain, gzipped body }

// Handler serves /, /widget.js, /client.js, /assets/, and Agent Manager's page
// at /manager and every path under it.
func Handler() http.Handler {
	files := map[string]func() file{}
	_ = fs.WalkDir(dist, "dist", func(name string, entry fs.DirEntry, _ error) error { // an embed.FS cannot fail
		if !entry.IsDir() {
			files[strings.TrimPrefix(name, "dist/")] = sync.OnceValue(func() file { return load(name) })
		}
		return nil
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := nameOf(r.URL.Path)
		switch open := files[name]; {
		case open == nil:
			http.NotFound(w, r)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "this route takes GET", http.StatusMethodNotAllowed)
		default:
			serve(w, r, path.Ext(name), open())
		}
	})
}

// nameOf returns the file that a URL's path asks for, or "".
func nameOf(route string) string {
	switch {
	case route == "/":
		return "demo.html"
	case route == "/manager", strings.HasPrefix(route, "/manager/"):
		return "manager.html"
	case route == "/widget.js", route == "/client.js", strings.HasPrefix(route, "/assets/"):
		return route[1:]
	}
	return ""
}

func load(name string) file {
	data, _ := dist.ReadFile(name)
	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = zip.Write(data) // nor can a Buffer
	_ = zip.Close()
	sum := sha256.Sum256(data)
	return file{body{data, fmt.Sprintf(`"%x"`, sum[:12])}, body{packed.Bytes(), fmt.Sprintf(`"%x-gzip"`, sum[:12])}}
}

func serve(w http.ResponseWriter, r *http.Request, extension string, f file) {
	header := w.Header()
	header.Set("Content-Type", contentTypes[extension])
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-cache") // names stay the same from one release to the next
	header.Set("Vary", "Accept-Encoding")
	if extension == ".html" {
		header.Set("Content-Security-Policy", pagePolicy)
		header.Set("Referrer-Policy", "same-origin")
	} else {
		// Other sites import the client as a module, and may isolate themselves.
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Cross-Origin-Resource-Policy", "cross-origin")
	}
	chosen := f.plain
	if acceptsGzip.MatchString(r.Header.Get("Accept-Encoding")) {
		chosen = f.gzipped
		header.Set("Content-Encoding", "gzip")
	}
	header.Set("ETag", chosen.etag)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(chosen.data))
}
