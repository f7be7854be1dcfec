package knowledge

import (
	"cmp"
	"net/url"
	"strings"
)

const (
	passageSize = 1200 // bytes; a link may run past it
	maxLink     = 4096
	maxHeading  = 200
	maxPassages = 50_000
	// maxExpanded bounds a file's passages, which repeat headings and column names.
	maxExpanded = 6 * MaxDocumentBytes

	titleSeparator = " › "
)

// An outline packs a document's blocks into passages, none of which spans a heading.
type outline struct {
	title string // the document's, where it has no top heading
	url   string

	headings     []heading
	emptySection bool // no text follows the last heading yet
	text         strings.Builder
	passages     []*passage
	size         int // the bytes of all passages
}

type heading struct {
	level int
	text  string
}

func (o *outline) heading(level int, text string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return
	}
	o.closeSections(level)
	title := clip(markdownLink.ReplaceAllString(text, "$1"), maxHeading)
	o.headings = append(o.headings, heading{level, title})
	o.emptySection = true
	if title != text { // its links, or its length, must not be lost
		o.block(text)
	}
}

// closeSections ends the open sections of this level and below.
func (o *outline) closeSections(level int) {
	n := len(o.headings)
	if o.emptySection && o.headings[n-1].level >= level {
		o.block(o.headings[n-1].text)
	}
	o.flush()
	for n > 0 && o.headings[n-1].level >= level {
		n--
	}
	o.headings = o.headings[:n]
}

// block adds a paragraph, list, table or the like.
func (o *outline) block(text string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return
	}
	o.emptySection = false
	for _, piece := range splitBlock(text) {
		if o.text.Len()+len(piece) > passageSize {
			o.flush()
		}
		if o.text.Len() > 0 {
			o.text.WriteString("\n\n")
		}
		o.text.WriteString(piece)
	}
}

func (o *outline) flush() {
	if o.text.Len() == 0 {
		return
	}
	var titles []string
	hasTopHeading := len(o.headings) > 0 && (o.headings[0].level == 1 || o.headings[0].text == o.title)
	if o.title != "" && !hasTopHeading {
		titles = append(titles, clip(o.title, maxHeading))
	}
	for _, h := range o.headings {
		titles = append(titles, h.text)
	}
	o.add(&passage{title: strings.Join(titles, titleSeparator), text: o.text.String()})
	o.text.Reset()
}

func (o *outline) add(p *passage) {
	if !o.full() {
		o.passages = append(o.passages, p)
		o.size += len(p.title) + len(p.text)
	}
}

func (o *outline) full() bool { return len(o.passages) > maxPassages || o.size > maxExpanded }

func (o *outline) finish() ([]*passage, error) {
	o.closeSections(0)
	switch {
	case o.full():
		return nil, errTooLarge
	case len(o.passages) == 0:
		return nil, errEmpty
	}
	for _, p := range o.passages {
		p.url = cmp.Or(p.url, o.url)
	}
	return o.passages, nil
}

// webURL returns text if it is an absolute http or https URL.
func webURL(text string) string {
	text = strings.TrimSpace(text)
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || len(text) > maxLink {
		return ""
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return text
}
