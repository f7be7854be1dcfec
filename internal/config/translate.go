package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
)

var (
	// reference matches ${VAR}, ${VAR:-default} and the escape $${.
	reference = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)
	anyType   = reflect.TypeFor[any]()
)

// A translator writes YAML as JSON, in the same order, and notes each path's
// line. It expands ${VAR} in parsed values, so a variable can never add YAML.
type translator struct {
	json     bytes.Buffer
	from     *sources
	expanded map[string]bool // the values that a variable went into
}

func newTranslator(from *sources) *translator {
	return &translator{from: from, expanded: map[string]bool{}}
}

// value writes a node that will be decoded into want, which decides whether
// 1234 or ${PORT} is text or a number.
func (t *translator) value(node *yaml.Node, want reflect.Type, path string) error {
	for want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	switch node.Kind {
	case yaml.AliasNode:
		return t.value(node.Alias, want, path)
	case yaml.MappingNode:
		if strictjson.HasRest(want) {
			t.from.sections[path] = node
		}
		t.json.WriteByte('{')
		defer t.json.WriteByte('}')
		return t.members(node, want, path, map[string]bool{})
	case yaml.SequenceNode:
		return t.list(node, want, path)
	}
	return t.scalar(node, want, path)
}

func (t *translator) list(node *yaml.Node, want reflect.Type, path string) error {
	itemType := anyType
	if want.Kind() == reflect.Slice && want != reflect.TypeFor[json.RawMessage]() {
		itemType = want.Elem()
	}
	t.json.WriteByte('[')
	defer t.json.WriteByte(']')
	for i, item := range node.Content {
		if i > 0 {
			t.json.WriteByte(',')
		}
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		t.from.lines[itemPath] = item.Line
		if err := t.value(item, itemType, itemPath); err != nil {
			return err
		}
	}
	return nil
}

// members writes a mapping's own keys, then those that << merges in.
func (t *translator) members(node *yaml.Node, want reflect.Type, path string, written map[string]bool) error {
	fields := strictjson.Fields(want)
	own := map[string]int{}
	var merges []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		valueNode := node.Content[i+1]
		if keyNode.ShortTag() == "!!merge" {
			merges = append(merges, valueNode)
			continue
		}
		if keyNode.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: a key must be plain text; put quotes around a value that starts with {", keyNode.Line)
		}
		key := restoreBraces.Replace(keyNode.Value)
		keyPath := strictjson.Join(path, key)
		if first, repeated := own[key]; repeated {
			t.from.lines[keyPath] = keyNode.Line
			return fault.At(keyPath, "is set twice; it is also on line %d", first)
		}
		own[key] = keyNode.Line
		if written[key] {
			continue
		}
		if len(written) > 0 {
			t.json.WriteByte(',')
		}
		written[key] = true
		t.from.lines[keyPath] = keyNode.Line
		t.json.Write(append(jsonx.Must(key), ':'))
		valueType := anyType
		if field, known := fields[key]; known {
			valueType = field.Type
		} else if want.Kind() == reflect.Map {
			valueType = want.Elem()
		}
		if err := t.value(valueNode, valueType, keyPath); err != nil {
			return err
		}
	}
	return t.merge(merges, want, path, written)
}

func (t *translator) merge(nodes []*yaml.Node, want reflect.Type, path string, written map[string]bool) error {
	for _, node := range nodes {
		var err error
		switch node.Kind {
		case yaml.AliasNode:
			err = t.merge([]*yaml.Node{node.Alias}, want, path, written)
		case yaml.SequenceNode:
			err = t.merge(node.Content, want, path, written)
		case yaml.MappingNode:
			err = t.members(node, want, path, written)
		default:
			err = fmt.Errorf("line %d: << takes keys and values, or an alias of some", node.Line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *translator) scalar(node *yaml.Node, want reflect.Type, path string) error {
	if node.ShortTag() == "!!null" {
		t.json.WriteString("null")
		return nil
	}
	text, err := t.expand(restoreBraces.Replace(node.Value), path)
	if err != nil {
		return err
	}
	var value any = text
	bare := yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if strictjson.IsNumber(want) {
		value = number(&bare)
	}
	switch want.Kind() {
	case reflect.Bool:
		var flag bool
		if bare.ShortTag() != "!!null" && bare.Decode(&flag) == nil { // yes, no, on and off too
			value = flag
		}
	case reflect.Interface, reflect.Slice:
		switch node.ShortTag() {
		case "!!bool":
			value = strings.EqualFold(text, "true")
		case "!!int", "!!float":
			value = number(&bare)
		}
	}
	t.json.Write(jsonx.Must(value))
	return nil
}

// number reads decimals only: 0123 and 0x1F stay text, as they are usually codes.
func number(node *yaml.Node) any {
	digits := strings.ReplaceAll(node.Value, "_", "")
	if strings.HasPrefix(digits, ".") {
		digits = "0" + digits
	}
	numeric := node.ShortTag() == "!!int" || node.ShortTag() == "!!float"
	if numeric && json.Valid([]byte(digits)) {
		return json.Number(digits)
	}
	return node.Value
}

func (t *translator) expand(text, path string) (string, error) {
	var err error
	used := false
	text = reference.ReplaceAllStringFunc(text, func(match string) string {
		parts := reference.FindStringSubmatch(match)
		name := parts[1]
		fallback := parts[2]
		if name == "" {
			return "${"
		}
		value, set := os.LookupEnv(name)
		if value == "" && fallback != "" {
			return fallback[len(":-"):]
		}
		used = true
		if !set && err == nil {
			err = fault.At(path, "the environment variable %s is not set; "+
				"set it, give a default as in ${%[1]s:-value}, or write $${%[1]s} for the text itself", name)
		}
		return value
	})
	if used {
		t.expanded[text] = true
	}
	return text, err
}
