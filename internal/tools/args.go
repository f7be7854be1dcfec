package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	maxArgsBytes = 64 << 10
	maxDepth     = 32
)

// Check reports, in words for the model, why args may not run. Beyond the
// schema, it refuses whatever a reviewer could read in one way and the tool in
// another. Empty args stand for {}.
func (r *Registry) Check(t Tool, args []byte) error {
	values, err := t.Parse(args)
	if err == nil {
		err = r.checkBeyondSchema(t, args, values)
	}
	if err != nil {
		return fmt.Errorf("invalid arguments: %w", err)
	}
	return nil
}

// CheckForReview is Check for a reviewed call that another program runs, whose schema is not
// known. It also checks the texts that are shown beside the arguments.
func CheckForReview(args json.RawMessage, texts ...string) error {
	shown := fmt.Appendf(nil, `{"texts":%s,"arguments":%s}`, jsonx.Must(texts), args)
	if _, err := (Tool{Confirm: true}).Parse(shown); err != nil {
		return fmt.Errorf("invalid arguments: %w", err)
	}
	return nil
}

func (r *Registry) checkBeyondSchema(t Tool, args []byte, values map[string]any) error {
	def := t.Definition
	if def.Native != "" {
		// The tool's schema may be the definition's own, or may date from before a review.
		_, err := Tool{Parameters: r.Natives[def.Native].Parameters}.Parse(args)
		return err
	}
	if checker, ok := r.Types[def.Type].Backend.(ArgumentChecker); ok {
		return checker.CheckArguments(t, values)
	}
	return nil
}

// Parse checks args against the tool's schema, and decodes them with numbers as json.Number.
func (t Tool) Parse(args []byte) (map[string]any, error) {
	s, err := compile(ObjectSchema(t.Parameters))
	if err != nil {
		return nil, err
	}
	args = orEmptyObject(args)
	switch {
	case len(args) > maxArgsBytes:
		return nil, fmt.Errorf("they are %d bytes; the limit is %d", len(args), maxArgsBytes)
	case !utf8.Valid(args) || !json.Valid(args):
		return nil, errors.New("they are not complete, valid JSON; send one whole JSON object")
	}

	reader := argsReader{Decoder: json.NewDecoder(bytes.NewReader(args)), source: args, reviewed: t.Confirm}
	reader.UseNumber()
	value, err := reader.value(s.depth)
	if err != nil {
		return nil, err
	}
	values, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("they must be a JSON object")
	}

	// Many servers match keys in any case, and would take a value that the schema never saw.
	for key := range values {
		for property := range s.Properties {
			if s.Properties[key] == nil && strings.EqualFold(key, property) {
				return nil, fmt.Errorf("write the key %q as %q", key, property)
			}
		}
	}
	return values, complaints(s.Validate(value))
}

func orEmptyObject(args []byte) []byte {
	if len(bytes.TrimSpace(args)) == 0 {
		return []byte("{}")
	}
	return args
}

// An argsReader decodes valid JSON, refusing what parsers disagree about.
type argsReader struct {
	*json.Decoder
	source   []byte
	reviewed bool
}

func (r argsReader) value(depth int) (any, error) {
	start := r.InputOffset()
	token, err := r.Token()
	switch v := token.(type) {
	case string:
		return v, r.checkText(v, r.source[start:r.InputOffset()])
	case json.Number:
		return v, r.checkNumber(v)
	case json.Delim:
		if depth == 0 {
			return nil, errors.New("they are nested too deeply")
		}
		if v == '{' {
			return r.object(depth - 1)
		}
		return r.array(depth - 1)
	}
	return token, err
}

func (r argsReader) array(depth int) (any, error) {
	items := []any{}
	for r.More() {
		item, err := r.value(depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := r.Token()
	return items, err
}

func (r argsReader) object(depth int) (any, error) {
	members := map[string]any{}
	seen := map[string]bool{}
	for r.More() {
		token, err := r.value(depth)
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		folded := strings.ToLower(strings.ToUpper(key))
		if seen[folded] {
			return nil, fmt.Errorf("the key %q is given twice (case aside); give it once", Clip(key, 100))
		}
		seen[folded] = true
		members[key], err = r.value(depth)
		if err != nil {
			return nil, err
		}
	}
	_, err := r.Token()
	return members, err
}

func (r argsReader) checkText(text string, written []byte) error {
	if strings.ContainsRune(text, utf8.RuneError) && bytes.Contains(bytes.ToLower(written), []byte(`\ud`)) {
		return errors.New(`a string holds half of a \u surrogate pair; write the character itself`)
	}
	for _, c := range text {
		if c == 0 || r.reviewed && deceptive(c) {
			return fmt.Errorf("a string holds the invisible character %U; leave it out", c)
		}
	}
	return nil
}

// deceptive reports whether c hides or reorders text on a reviewer's screen.
func deceptive(c rune) bool {
	control := c < ' ' && c != '\n' && c != '\r' && c != '\t' || c >= 0x7F && c <= 0x9F
	bidi := c >= 0x202A && c <= 0x202E || c >= 0x2066 && c <= 0x2069
	tag := c >= 0xE0000 && c <= 0xE007F
	return control || bidi || tag
}

// checkNumber refuses, for review, a number that a browser would show rounded.
func (r argsReader) checkNumber(n json.Number) error {
	if !isModest(n) {
		return fmt.Errorf("the number %.40s is out of range", n)
	}
	if !r.reviewed {
		return nil
	}
	nearest, _ := n.Float64()
	exact, _ := new(big.Rat).SetString(n.String())
	shown, _ := new(big.Rat).SetString(strconv.FormatFloat(nearest, 'g', -1, 64))
	if shown.Cmp(exact) != 0 {
		return fmt.Errorf("the number %s has more digits than can be shown for review; round it, or send it as a string", n)
	}
	return nil
}

// isModest reports whether n is in float64's range and cheap to hold exactly.
func isModest(n json.Number) bool {
	_, exponent, _ := strings.Cut(strings.ToLower(n.String()), "e")
	_, err := n.Float64()
	return err == nil && len(n) <= 64 && len(strings.TrimLeft(exponent, "+-0")) <= 3
}

// TextOf returns a string as it is, null as "", and any other value as JSON.
func TextOf(value any) string {
	text, isText := value.(string)
	if isText || value == nil {
		return text
	}
	return string(jsonx.Must(value))
}
