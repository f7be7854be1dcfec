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
	text, separator := takeSeparator(text)
	rows, err := readRows(text, separator, maxPassages+sampleRows)
	if err != nil || len(rows) == 0 {
		return err
	}

	headerIndex := findHeader(rows)
	if headerIndex == len(rows)-1 { // no row follows, so it is no header
		headerIndex++
	}
	for _, r := range rows[:headerIndex] {
		o.block(strings.Join(r.cells, " "))
	}
	o.flush()
	if headerIndex == len(rows) {
		return nil
	}

	header := rows[headerIndex]
	for _, r := range rows[headerIndex+1:] {
		if len(r.cells) > len(header.cells) {
			return fmt.Errorf(
				"line %d has %d values, but the header on line %d names %d columns; put quotes around a value that holds %q",
				r.line, len(r.cells), header.line, len(header.cells), separator)
		}
		if !slices.Equal(r.cells, header.cells) && !o.full() {
			addRow(o, header.cells, r.cells)
		}
	}
	return nil
}

// takeSeparator returns the separator, and the text without Excel's hint, such as "sep=;".
func takeSeparator(text string) (string, rune) {
	first, rest, _ := strings.Cut(text, "\n")
	hint, hasHint := strings.CutPrefix(first, "sep=")
	if hasHint && len(hint) == 1 {
		return "\n" + rest, rune(hint[0]) // the blank line keeps the lines' numbers
	}
	return text, findSeparator(text)
}

func addRow(o *outline, columns, cells []string) {
	var lines []string
	var title string
	var first string
	var url string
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
				return rows, fmt.Errorf(
					`line %d has a quoted value that does not end properly; write a quote inside one as ""`, line)
			}
			cells, err = open(text[start:r.InputOffset()], true).Read()
		} else if err == nil {
			line, _ = r.FieldPos(0)
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return rows, err
		}

		if trimmed := trimCells(cells); len(trimmed) > 0 {
			rows = append(rows, row{line, trimmed})
		}
	}
	return rows, nil
}

// trimCells trims each cell in place, and drops the empty ones at the end.
func trimCells(cells []string) []string {
	width := 0
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
		if cells[i] != "" {
			width = i + 1
		}
	}
	return cells[:width]
}

// findSeparator takes the one under which most rows fit a header. Commas come
// last, as prose is full of them.
func findSeparator(text string) rune {
	best := '\x1F' // for a file of one column, a character that no text has
	most := 0
	for _, separator := range "\t;|," {
		rows, _ := readRows(text, separator, sampleRows) // the rows before an error are enough to judge by
		if len(rows) == 0 {
			continue
		}
		headerIndex := findHeader(rows)
		fitting := 0
		for _, r := range rows[headerIndex:] {
			if len(r.cells) > 1 && len(r.cells) <= len(rows[headerIndex].cells) {
				fitting++
			}
		}
		if fitting > most && (fitting > headerIndex || fitting > 1) {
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
		width := len(r.cells)
		blankLineBelow := rows[i+1].line != r.line+1
		if width >= usual || (2*width > usual && !blankLineBelow) {
			return i
		}
	}
	return len(rows) - 1
}
