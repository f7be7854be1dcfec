package knowledge

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/turnway/turnway/internal/base/fault"
)

// MaxDocumentBytes is the size of the largest file.
const MaxDocumentBytes = 10 << 20

// A document does not change once it is in a collection, except for its atomic fields.
type document struct {
	Document
	path     string
	version  int64 // an upload's, from the counter in knowledge_clock
	passages []*passage
	removed  atomic.Bool
}

type passage struct {
	doc    *document
	title  string
	text   string
	url    string
	terms  []termCount
	length int                       // how many terms it has, repeats included
	vector atomic.Pointer[[]float32] // of length 1; nil until embedded
}

var (
	errFormat   = errors.New("only .md, .txt, .html, .csv and .tsv files are read; save it as one of those")
	errEmpty    = errors.New("the file has no text")
	errTooLarge = fmt.Errorf("the file is over the limit of %d MiB or %d passages; split it",
		MaxDocumentBytes>>20, maxPassages)
)

// A reader adds a file's text to an outline.
type reader func(text string, o *outline) error

var readers = map[string]reader{
	".md":       readMarkdown,
	".markdown": readMarkdown,
	".mdx":      readMarkdown,
	".txt":      readText,
	".text":     readText,
	".html":     readHTML,
	".htm":      readHTML,
	".csv":      readCSV,
	".tsv":      readCSV,
}

func readerFor(name string, size int64) (reader, error) {
	read := readers[strings.ToLower(path.Ext(name))]
	switch {
	case read == nil:
		return nil, errFormat
	case size > MaxDocumentBytes:
		return nil, errTooLarge
	}
	return read, nil
}

func documentID(source, name string) string { return "doc_" + digest(source, name)[:16] }

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// newDocument fails with a *fault.Error that starts with the file's path.
func newDocument(info Document, file string, content []byte) (*document, error) {
	passages, err := readPassages(file, content)
	if err != nil {
		code := fault.InvalidRequest
		if errors.Is(err, errTooLarge) {
			code = fault.TooLarge
		}
		return nil, fileError{fault.New(code, "%s: %v", file, err), err}
	}

	info.Bytes = len(content)
	info.Passages = len(passages)
	d := &document{Document: info, path: file, passages: passages}
	for _, p := range passages {
		p.doc = d
		p.countTerms()
	}
	return d, nil
}

// A fileError matches its cause as well as the fault, without repeating it.
type fileError struct {
	shown error
	cause error
}

func (e fileError) Error() string   { return e.shown.Error() }
func (e fileError) Unwrap() []error { return []error{e.shown, e.cause} }

// plainSpacing makes line endings and spaces uniform, and removes invisible characters.
var plainSpacing = strings.NewReplacer(
	"\r\r\n", "\n",
	"\r\n", "\n",
	"\r", "\n",
	"\u00A0", " ", // no-break space
	"\uFEFF", "", // byte order mark
	"\u200B", "", // zero-width space
	"\u00AD", "", // soft hyphen
	"\x1A", "", // DOS end of file
)

var errEncoding = errors.New(`the file is not UTF-8 text; save it with the UTF-8 encoding (in Excel, as "CSV UTF-8")`)

func readPassages(name string, content []byte) ([]*passage, error) {
	read, err := readerFor(name, int64(len(content)))
	if err != nil {
		return nil, err
	}

	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(content) {
		return nil, errEncoding
	}
	if before, _, found := bytes.Cut(content, []byte{0}); found {
		line := 1 + bytes.Count(before, []byte("\n"))
		return nil, fmt.Errorf(
			"line %d has a NUL character, so the file is damaged or not UTF-8 text; save it again as UTF-8", line)
	}

	var o outline
	if err := read(norm.NFC.String(plainSpacing.Replace(string(content))), &o); err != nil {
		return nil, err
	}
	return o.finish()
}

// clip shortens text to at most size bytes, between characters.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}
