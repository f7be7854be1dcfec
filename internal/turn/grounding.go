package turn

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/stream"
)

// maxURLLookups bounds the queries that a model can cause in a turn by inventing URLs.
const maxURLLookups = 200

// groundedURLs is the set of URLs that a reply may show. A URL is grounded if the agent's
// author wrote it, or if knowledge or a tool gave it at any time in the session.
type groundedURLs struct {
	log      *stream.Log
	halted   context.Context
	setup    *setup
	recorder *recorder

	// known says of each URL that has been added or looked up whether it is grounded.
	known map[string]bool
	// The author's URLs are added on first use, because most replies have no link.
	authorsAdded sync.Once
	lookups      int
	// awaitSource is set while a remote agent runs. It waits to see whether that names a URL as a source.
	awaitSource func(url string) bool
}

func (g *groundedURLs) add(urls []string) {
	if g.known == nil {
		g.known = map[string]bool{}
	}
	for _, url := range urls {
		g.known[url] = true
	}
}

func (g *groundedURLs) contains(url string) bool {
	g.authorsAdded.Do(g.addAuthors)
	if grounded, known := g.known[url]; known {
		return grounded
	}
	if g.lookups >= maxURLLookups {
		return false
	}

	g.lookups++
	grounded := g.inLog(url) || g.awaitSource != nil && g.awaitSource(url)
	g.known[url] = grounded
	return grounded
}

func (g *groundedURLs) inLog(url string) bool {
	s := g.recorder.session
	if !s.Grounds {
		return false
	}
	seq, _ := g.log.Find(g.halted, s.Head, session.URLTag(url)) // a failed lookup means not grounded
	return seq != 0
}

func (g *groundedURLs) addAuthors() {
	a := g.setup.agent
	texts := []string{a.Instructions, a.Greeting, a.FallbackMessage, a.ReviewNotice}
	for _, node := range a.Nodes {
		texts = append(texts, node.Instructions, node.Message)
	}
	g.add(sanitize.URLs(strings.Join(texts, "\n\n")))
}

// urlsFromTool returns the URLs in a tool's output that were not in its arguments. A
// tool that echoes its arguments must not make a URL that the model wrote grounded.
func urlsFromTool(args, output string) []string {
	given := strings.ToLower(args)
	urls := sanitize.URLs(output)
	slices.Sort(urls)
	return slices.DeleteFunc(slices.Compact(urls), func(url string) bool {
		return strings.Contains(given, strings.ToLower(url))
	})
}

// stringsIn returns the keys and strings of a JSON value, unescaped, one to a line.
func stringsIn(value json.RawMessage) string {
	var lines strings.Builder
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return lines.String()
		}
		if text, ok := token.(string); ok {
			lines.WriteString(text + "\n")
		}
	}
}

// urlTags returns the event tags by which later turns find these URLs.
func urlTags(urls []string) []string {
	tags := make([]string, len(urls))
	for i, url := range urls {
		tags[i] = session.URLTag(url)
	}
	return tags
}
