package strictjson

import (
	"reflect"
	"strings"
	"sync"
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
