package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/turnway/turnway/internal/base/strictjson"
)

const maxFileBytes = 16 << 20

// YAML cannot read a bare ${VAR} inside [ ] or { }. So its braces are swapped
// for two private-use characters while the file is parsed.
var (
	bracedName    = regexp.MustCompile(`\$\{(\w+)\}`)
	restoreBraces = strings.NewReplacer("\ue000", "{", "\ue001", "}")
)

func (c *Config) readFile() error {
	expanded, err := decodeFile(c.from, c)
	if errors.Is(err, errEmpty) {
		return nil
	}
	if err != nil {
		return err
	}
	c.attachModelSections()
	c.attachChannelSections()
	c.CRM.Rest = restOf[CRM](section{node: c.from.sections["crm"]})
	for _, a := range c.Agents {
		a.FromEnvironment = expanded
	}
	return nil
}

// ReadFile reads another of the user's own YAML files by the config file's rules,
// and then runs check. A fault with a path gets its line.
func ReadFile[T any](path string, into *T, check func() error) error {
	from := newSources(path)
	_, err := decodeFile(from, into)
	if err == nil {
		err = check()
	}
	if err != nil {
		return from.locate(err)
	}
	return nil
}

var errEmpty = errors.New("the file is empty")

// decodeFile returns the values that a ${VAR} went into.
func decodeFile[T any](from *sources, into *T) (expanded map[string]bool, err error) {
	root, err := parseFile(from.file)
	if err != nil || root == nil {
		return nil, cmp.Or(err, errEmpty)
	}
	if _, err := (extents{}).of(root); err != nil {
		return nil, err
	}
	t := newTranslator(from)
	if err := t.value(root, reflect.TypeFor[T](), ""); err != nil {
		return nil, err
	}
	return t.expanded, strictjson.Decode(t.json.Bytes(), into)
}

// parseFile gives nil for a file with nothing in it but comments.
func parseFile(path string) (*yaml.Node, error) {
	text, err := readBounded(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the file: %w", pathErr.Err)
	}
	if err != nil {
		return nil, err
	}
	text = joinSurrogates(text)
	decoder := yaml.NewDecoder(bytes.NewReader(bracedName.ReplaceAll(text, []byte("$$\ue000${1}\ue001"))))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, text)
		case document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts here; remove the --- line", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

var escapedPair = regexp.MustCompile(`\\\\|(?i:\\ud[89ab]..\\ud[c-f]..)`)

// joinSurrogates makes JSON readable as YAML, which lacks the escaped pairs that
// many programs write for an emoji.
func joinSurrogates(text []byte) []byte {
	if !json.Valid(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		return text
	}
	return escapedPair.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) != nil || character == `\` {
			return escape
		}
		return []byte(character)
	})
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("the file is larger than %d MiB", maxFileBytes>>20)
	}
	return text, err
}

// pasted lists what copying from a page or a chat leaves in a file, and the
// parser's own message does not name.
var pasted = []struct {
	pattern *regexp.Regexp
	fix     string
}{
	{regexp.MustCompile("(?m)^```"), "remove the ``` lines around the YAML"},
	{regexp.MustCompile(`(?m)^[ -]*(\w+:)?\x{a0}`), "this line has a no-break space; type an ordinary one in its place"},
}

// syntaxError adds the likely cause to the parser's words.
func syntaxError(err error, text []byte) error {
	for _, typo := range pasted {
		if at := typo.pattern.FindIndex(text); at != nil {
			return fmt.Errorf("line %d: not valid YAML; %s", 1+bytes.Count(text[:at[0]], []byte("\n")), typo.fix)
		}
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	hint := "check the indentation, and put quotes around a value that has \": \" in it or starts with a symbol"
	switch {
	case strings.Contains(message, "UTF-8") || strings.Contains(message, "control characters"):
		hint = "save the file as UTF-8 text"
	case strings.Contains(message, "cannot start any token") || strings.Contains(message, "tab character"):
		hint = "indent with spaces, not tabs, and put quotes around a value that starts with a symbol"
	}
	return fmt.Errorf("%s (not valid YAML; %s)", message, hint)
}
