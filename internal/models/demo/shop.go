// Package demo is a sample shop, its agent, and a stand-in for a language model
// that needs no key and no network: it searches the shop's pages and follows a
// few rules about orders.
package demo

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	shopName = "Fernhill Outfitters"
	shopPath = "/demo"
)

// Each PNG in shop/images is its SVG drawn at 640×480, for channels that take no SVG.
//
//go:embed shop page.html
var files embed.FS

// A shop is the embedded content, with its links under one URL.
type shop struct {
	url      string
	products []product
	help     []page
}

type product struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Category string `json:"category"`
	Cents    int    `json:"cents"`
	Price    string `json:"price"`
	Summary  string `json:"summary"`
	Keywords string `json:"keywords"`
	URL      string `json:"url"`
	Image    string `json:"image"`
	PNG      string `json:"png"`
}

// A page is Markdown, at a path under the shop's URL.
type page struct {
	Path     string
	Title    string
	markdown string
}

func newShop(baseURL string) *shop {
	s := &shop{url: strings.TrimRight(baseURL, "/") + shopPath}
	check(jsonx.Unmarshal(must(files.ReadFile("shop/catalogue.json")), &s.products))
	for i := range s.products {
		p := &s.products[i]
		p.Price = dollars(p.Cents)
		p.URL = s.url + "/products/" + p.ID
		p.Image = s.url + "/images/" + p.ID + ".svg"
		p.PNG = s.url + "/images/" + p.ID + ".png"
	}
	for _, name := range must(fs.Glob(files, "shop/help/*.md")) {
		text := strings.ReplaceAll(string(must(files.ReadFile(name))), "{shop}", s.url)
		heading, _, _ := strings.Cut(text, "\n")
		s.help = append(s.help, page{
			Path:     "/help/" + strings.TrimSuffix(path.Base(name), ".md"),
			Title:    strings.Trim(heading, "# \r"),
			markdown: text,
		})
	}
	return s
}

// pages returns the help pages, and one for each product.
func (s *shop) pages() []page {
	pages := append([]page{}, s.help...)
	for _, p := range s.products {
		text := fmt.Sprintf("# %s\n\n![](%s)\n\n**%s** in %s. %s\n\nTags: %s.\n",
			p.Name, p.PNG, p.Price, p.Category, p.Summary, p.Keywords)
		pages = append(pages, page{Path: "/products/" + p.ID, Title: p.Name, markdown: text})
	}
	return pages
}

// Knowledge returns the help pages and the catalogue as Markdown files. baseURL
// is the server's, such as http://127.0.0.1:8080.
func Knowledge(baseURL string) fs.FS { return newShop(baseURL).knowledge() }

func (s *shop) knowledge() fs.FS {
	folder := fstest.MapFS{}
	for _, p := range s.pages() {
		name := strings.Replace(p.Path[1:], "help/", "faqs/", 1) + ".md"
		folder[name] = &fstest.MapFile{Data: []byte("---\nurl: " + s.url + p.Path + "\n---\n" + p.markdown)}
	}
	return folder
}

func dollars(cents int) string {
	return strings.TrimSuffix(fmt.Sprintf("$%d.%02d", cents/100, cents%100), ".00")
}

// check and must are for the embedded files, which the tests read in full.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
