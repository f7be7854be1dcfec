package knowledge

import (
	"cmp"
	"net/url"
	"regexp"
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

	headings []heading
	bare     bool // the last heading has no text yet
	text     strings.Builder
	passages []*passage
	size     int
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
	o.bare = true
	if title != text { // its links, or its length, must not be lost
		o.block(text)
	}
}

// closeSections ends the open sections of this level and below.
func (o *outline) closeSections(level int) {
	n := len(o.headings)
	if o.bare && o.headings[n-1].level >= level {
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
	o.bare = false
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
	if o.title != "" && (len(o.headings) == 0 || o.headings[0].level > 1 && o.headings[0].text != o.title) {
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
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || len(text) > maxLink {
		return ""
	}
	return text
}

var (
	markdownLink = regexp.MustCompile(`!?\[([^\[\]\n]*)\]\([^\s]*\)`)
	anyLink      = regexp.MustCompile(markdownLink.String() + `|https?://[^\s<>"。，、]+`)
)

// splitBlock cuts a long block at the best breaks it has, never within a link.
func splitBlock(text string) (pieces []string) {
	if len(text) <= passageSize {
		return []string{text}
	}
	var links [][]int
	if strings.Contains(text, "://") || strings.Contains(text, "](") {
		links = anyLink.FindAllStringIndex(text, -1)
	}
	header := tableHeader(text)
	for start := 0; start < len(text); {
		end := start + bestBreak(text[start:], passageSize-len(header))
		for len(links) > 0 && links[0][1] <= end {
			links = links[1:]
		}
		if len(links) > 0 && links[0][0] < end && links[0][1]-links[0][0] <= maxLink {
			end = links[0][1]
		}
		if piece := strings.TrimSpace(text[start:end]); piece != "" && start > 0 {
			pieces = append(pieces, header+piece)
		} else if piece != "" {
			pieces = append(pieces, piece)
		}
		start = end
	}
	return pieces
}

// tableHeader returns the two lines that open a Markdown table, without which
// its later rows mean little.
func tableHeader(block string) string {
	lines := strings.SplitAfterN(clip(block, passageSize/3), "\n", 3)
	if len(lines) < 3 || !strings.Contains(lines[1], "|") || strings.Trim(lines[1], "|-: \n") != "" {
		return ""
	}
	return lines[0] + lines[1]
}

func bestBreak(text string, size int) int {
	window := clip(text, size)
	if len(window) == len(text) {
		return len(text)
	}
	for _, marks := range [][]string{{"\n"}, {". ", "? ", "! ", "。", "！", "？", "।"}, {" ", "，", "、"}} {
		best := 0
		for _, mark := range marks {
			if at := strings.LastIndex(window, mark); at > size/3 {
				best = max(best, at+len(mark))
			}
		}
		if best > 0 {
			return best
		}
	}
	return len(window)
}
