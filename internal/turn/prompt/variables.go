package prompt

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// A Variable fills a placeholder.
type Variable struct {
	Value any
	// Trusted is set for values that the agent's editors gave.
	Trusted bool
}

// Variables are looked up by name.
type Variables map[string]Variable

// Set adds values, in place of any with the same names.
func (vars Variables) Set(values map[string]any, trusted bool) {
	for name, value := range values {
		vars[name] = Variable{Value: value, Trusted: trusted}
	}
}

// Values returns the plain values.
func (vars Variables) Values() map[string]any {
	values := make(map[string]any, len(vars))
	for name, v := range vars {
		values[name] = v.Value
	}
	return values
}

var placeholder = regexp.MustCompile(`\{\{\s*[\pL_][\pL\pN_.-]*\s*\}\}|\{[\pL_][\pL\pN_.-]*\}`)

// replace fills in one pass, so that a value is never read as a placeholder.
func (vars Variables) replace(text string, render func(name string, v Variable) string) string {
	if len(vars) == 0 || !strings.Contains(text, "{") {
		return text
	}
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		name := strings.TrimSpace(strings.Trim(match, "{}"))
		if v, known := vars[name]; known {
			return render(name, v)
		}
		return match
	})
}

// Fill replaces {name} and {{name}} in text that is not for a model. Unknown
// names stay as typed.
func (vars Variables) Fill(text string) string {
	return vars.replace(text, func(_ string, v Variable) string { return textOf(v.Value) })
}

// FillArgs fills the strings of a JSON value. A string that is one placeholder
// and nothing else takes the variable's own type.
func (vars Variables) FillArgs(args json.RawMessage) json.RawMessage {
	var fill func(value any) any
	fill = func(value any) any {
		switch v := value.(type) {
		case string:
			variable, known := vars[strings.TrimSpace(strings.Trim(v, "{}"))]
			if known && placeholder.FindString(v) == v {
				return variable.Value
			}
			return vars.Fill(v)
		case []any:
			for i := range v {
				v[i] = fill(v[i])
			}
		case map[string]any:
			for key := range v {
				v[key] = fill(v[key])
			}
		}
		return value
	}

	object := map[string]any{}
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()         // a long number keeps its digits
	_ = decoder.Decode(&object) // validated with the agent; absent is {}
	return jsonx.Must(fill(object))
}

func textOf(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(jsonx.Must(value))
}
