// Package jsonx is sonic, configured so that its output is always valid UTF-8
// and decoded strings never alias the input.
package jsonx

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bytedance/sonic"
)

var api = sonic.Config{ValidateString: true, CopyString: true, CompactMarshaler: true, SortMapKeys: true}.Froze()

var verbatim = sonic.Config{ValidateString: true, NoValidateJSONMarshaler: true, SortMapKeys: true}.Froze()

// Marshal encodes v.
func Marshal(v any) ([]byte, error) { return api.Marshal(v) }

// Unmarshal decodes data into v.
func Unmarshal(data []byte, v any) error { return api.Unmarshal(data, v) }

// Must encodes a value that cannot fail to encode: one of our own types, whose
// raw JSON has already been checked.
func Must(v any) []byte { return must(api, v) }

// Verbatim is Must for a value whose raw JSON is our own, and compact already.
func Verbatim(v any) []byte { return must(verbatim, v) }

func must(api sonic.API, v any) []byte {
	data, err := api.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", v, err))
	}
	return data
}

// AppendString appends valid UTF-8 as a JSON string.
func AppendString[T string | []byte](dst []byte, text T) []byte {
	const hex = "0123456789abcdef"
	dst = append(slices.Grow(dst, len(text)+len(text)/4+2), '"')
	from := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, text[from:i]...)
			dst = append(dst, '\\')
			from = i
		case c < ' ':
			dst = append(dst, text[from:i]...)
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
			from = i + 1
		}
	}
	dst = append(dst, text[from:]...)
	return append(dst, '"')
}

// warming makes gateways that start together wait for one codec, where sonic would compile it for each.
var warming sync.Mutex

// Warm compiles the codecs of these values' types, which would otherwise add
// milliseconds to their first use.
func Warm(values ...any) {
	warming.Lock()
	defer warming.Unlock()
	for _, v := range values {
		_ = sonic.Pretouch(reflect.TypeOf(v)) // on failure the first use compiles it
	}
}

// A Duration is written as in Go: "50ms", "24h".
type Duration time.Duration

// Or returns d, or fallback if d is zero.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return time.Duration(d)
}

// MarshalJSON implements json.Marshaler.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(time.Duration(d).String()) }

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(data []byte) error {
	text := string(data)
	if text == "null" {
		return nil
	}

	_ = json.Unmarshal(data, &text) // a bare 0 is read as it stands
	number, inDays := strings.CutSuffix(text, "d")
	if inDays {
		days, err := strconv.ParseUint(number, 10, 16)
		if err == nil {
			return fmt.Errorf("%s is not a duration, as the largest unit is the hour; write %dh", data, days*24)
		}
	}

	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return fmt.Errorf("%s is not a duration; write it with a unit, such as 50ms, 30s or 24h", data)
	}
	*d = Duration(parsed)
	return nil
}

// KindOf names the JSON value that decodes into t, for an error message.
func KindOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float64:
		return "a number"
	}
	return "a whole number"
}
