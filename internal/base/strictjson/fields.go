package strictjson

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// Fields gives a struct type's fields by their JSON keys, and nil for other
// types. The map is shared: never change it.
func Fields(t reflect.Type) map[string]reflect.StructField {
	if t.Kind() != reflect.Struct {
		return nil
	}
	return structOf(t).fields
}

type structInfo struct {
	fields  map[string]reflect.StructField
	hasRest bool
}

// structs caches a structInfo for each reflect.Type.
var structs sync.Map

func structOf(t reflect.Type) structInfo {
	if known, ok := structs.Load(t); ok {
		return known.(structInfo)
	}
	info := structInfo{fields: map[string]reflect.StructField{}}
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != "" && key != "-" {
			info.fields[key] = field
		}
		if field.Type == reflect.TypeFor[Rest]() {
			info.hasRest = true
		}
	}
	structs.Store(t, info)
	return info
}

// IsNumber reports whether values of t are written as JSON numbers.
func IsNumber(t reflect.Type) bool {
	zero := reflect.New(t).Elem()
	numeric := zero.CanInt() || zero.CanUint() || zero.CanFloat()
	return numeric && ownDecoder(zero) == nil
}

// ownDecoder returns what decodes the addressable v, if its type has a form of its own, or else nil.
func ownDecoder(v reflect.Value) func(raw []byte) error {
	switch into := v.Addr().Interface().(type) {
	case json.Unmarshaler:
		return into.UnmarshalJSON
	case *time.Duration:
		return (*jsonx.Duration)(into).UnmarshalJSON
	case encoding.TextUnmarshaler:
		return func(raw []byte) error { return json.Unmarshal(raw, into) }
	}
	return nil
}
