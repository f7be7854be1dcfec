package demo

import (
	"bytes"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/yuin/goldmark"

	"github.com/turnway/turnway/internal/base/jsonx"
)

var contentTypes = map[string]string{
	"":      "text/html; charset=utf-8",
	".json": "application/json",
	".svg":  "image/svg+xml",
	".png":  "image/png",
}

// Handler serves the shop under /demo/: its front page, help/{page},
// products/{id}, images/{id}.svg and .png, and catalogue.json.
func Handler() http.Handler {
	content := newShop("").site()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, found := content[strings.TrimSuffix(r.URL.Path, "/")]
		if !found {
			http.NotFound(w, r)
			return
		}
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "the shop is read-only", http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("Content-Type", contentTypes[path.Ext(r.URL.Path)])
		w.Header().Set("Cache-Control", "public, max-age=3600")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; img-src 'self'; style-src 'unsafe-inline'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	})
}

// pageData fills page.html.
type pageData struct {
	Shop     string
	Title    string
	Help     []page
	Products []product
	Body     template.HTML
}

// site returns every response's body by its path.
func (s *shop) site() map[string][]byte {
	layout := template.Must(template.ParseFS(files, "page.html"))
	render := func(title, markdown string, products []product) []byte {
		var body, whole bytes.Buffer
		check(goldmark.Convert([]byte(markdown), &body))
		check(layout.Execute(&whole, pageData{
			Shop:     shopName,
			Title:    title,
			Help:     s.help,
			Products: products,
			Body:     template.HTML(body.String()),
		}))
		return whole.Bytes()
	}

	type link struct {
		Title string `json:"title"`
		URL   string `json:"url"`
	}
	catalogue := struct {
		Shop     string    `json:"shop"`
		Products []product `json:"products"`
		Help     []link    `json:"help"`
	}{Shop: shopName, Products: s.products}
	for _, p := range s.help {
		catalogue.Help = append(catalogue.Help, link{Title: p.Title, URL: s.url + p.Path})
	}

	content := map[string][]byte{
		shopPath:                     render("Gear for the long way round", "", s.products),
		shopPath + "/catalogue.json": jsonx.Must(catalogue),
	}
	for _, p := range s.pages() {
		content[shopPath+p.Path] = render(p.Title, p.markdown, nil)
	}
	for _, name := range must(fs.Glob(files, "shop/images/*")) {
		content[shopPath+"/images/"+path.Base(name)] = must(files.ReadFile(name))
	}
	return content
}
