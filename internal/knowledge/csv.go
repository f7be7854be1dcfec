package knowledge

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// sampleRows is how far the separator and the header are looked for.
const sampleRows = 50

type row struct {
	line  int
	cells []string // trimmed, and without empty ones at the end
}

// readCSV makes a passage of each row, as "column: value" lines.
func readCSV(text string, o *outline) error {
	var separator rune
	if first, rest, _ := strings.Cut(text, "\n"); len(first) == len("sep=;") && strings.HasPrefix(first, "sep=") { // Excel's hint
		separator = rune(first[4])
		text = "\n" + rest
	} else {
		separator = findSeparator(text)
	}
	rows, err := readRows(text, separator, maxPassages+sampleRows)
	if err != nil || len(rows) == 0 {
		return err
	}
	at := findHeader(rows)
	if at == len(rows)-1 { // no row follows, so it is no header
		at++
	}
	for _, r := range rows[:at] {
		o.block(strings.Join(r.cells, " "))
	}
	o.flush()
	if at == len(rows) {
		return nil
	}
	header := rows[at]
	for _, r := range rows[at+1:] {
		if len(r.cells) > len(header.cells) {
			return fmt.Errorf("line %d has %d values, but the header on line %d names %d columns; put quotes around a value that holds %q",
				r.line, len(r.cells), header.line, len(header.cells), separator)
		}
		if !slices.Equal(r.cells, header.cells) && !o.full() {
			addRow(o, header.cells, r.cells)
		}
	}
	return nil
}

func addRow(o *outline, columns, cells []string) {
	var lines []string
	var title, first, url string
	for i, cell := range cells {
		if cell == "" {
			continue
		}
		first = cmp.Or(first, cell)
		switch strings.ToLower(clip(columns[i], maxHeading)) {
		case "title", "question", "name":
			title = cmp.Or(title, cell)
		case "url", "link":
			url = cmp.Or(url, webURL(cell))
		}
		if columns[i] != "" {
			cell = clip(columns[i], maxHeading) + ": " + cell
		}
		lines = append(lines, cell)
	}
	for _, piece := range splitBlock(strings.Join(lines, "\n")) {
		o.add(&passage{title: clip(cmp.Or(title, first), maxHeading), text: piece, url: url})
	}
}

// readRows returns up to limit rows that are not blank, with those before an error.
func readRows(text string, separator rune, limit int) (rows []row, err error) {
	open := func(text string, lazy bool) *csv.Reader {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma = separator
		r.FieldsPerRecord = -1
		r.LazyQuotes = lazy
		r.TrimLeadingSpace = separator != '\t'
		return r
	}
	for r := open(text, false); len(rows) < limit; {
		start := r.InputOffset()
		line := 0
		cells, err := r.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			// A quote within a value, as in 5" screen, is harmless. One left open is not.
			line = bad.StartLine
			if !errors.Is(err, csv.ErrBareQuote) {
				return rows, fmt.Errorf(`line %d has a quoted value that does not end properly; write a quote inside one as ""`, line)
			}
			cells, err = open(text[start:r.InputOffset()], true).Read()
		} else if err == nil {
			line, _ = r.FieldPos(0)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		width := 0
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
			if cells[i] != "" {
				width = i + 1
			}
		}
		if width > 0 {
			rows = append(rows, row{line, cells[:width]})
		}
	}
	return rows, nil
}

// findSeparator takes the one under which most rows fit a header. Commas come
// last, as prose is full of them.
func findSeparator(text string) rune {
	best := '\x1F'
	most := 0 // a file of one column has none
	for _, separator := range "\t;|," {
		rows, _ := readRows(text, separator, sampleRows) // the rows before a fault still tell
		if len(rows) == 0 {
			continue
		}
		at := findHeader(rows)
		fitting := 0
		for _, r := range rows[at:] {
			if len(r.cells) > 1 && len(r.cells) <= len(rows[at].cells) {
				fitting++
			}
		}
		if fitting > most && (fitting > at || fitting > 1) {
			best = separator
			most = fitting
		}
	}
	return best
}

// findHeader skips titles and notes: rows narrower than the table's usual row,
// that are much narrower or have a blank line below.
func findHeader(rows []row) int {
	widths := map[int]int{}
	usual := 1
	for _, r := range rows[:min(len(rows), sampleRows)] {
		width := len(r.cells)
		widths[width]++
		if width > 1 && (usual == 1 || widths[width] > widths[usual]) {
			usual = width
		}
	}
	for i, r := range rows[:len(rows)-1] {
		if width := len(r.cells); width >= usual || 2*width > usual && rows[i+1].line == r.line+1 {
			return i
		}
	}
	return len(rows) - 1
}
