package strictjson

import (
	"maps"
	"reflect"
	"slices"
)

// Rest decodes the keys of an object that its struct has no field for, such as the
// settings of the back end that the object names.
//
// A struct with a field of this type accepts any key. Decode leaves the field nil:
// whoever has the object sets it, usually to a call of DecodeRest.
type Rest func(into any) error

// HasRest reports whether t is a struct with a field of type Rest.
func HasRest(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && structOf(t).hasRest
}

// DecodeRest is Decode for an object whose keys are shared between into and owner, the
// struct with the Rest field. It refuses only the keys that neither has.
func DecodeRest(data []byte, owner reflect.Type, into any) error {
	return decoder{strict: true, topKeys: slices.Collect(maps.Keys(Fields(owner)))}.root(data, into)
}

// Use calls open with r, and then refuses the keys that are left if open has not
// decoded them. A nil Rest has no keys.
func (r Rest) Use(open func(decode func(into any) error) error) error {
	decoded := false
	decode := func(into any) error {
		decoded = true
		if r == nil {
			return nil
		}
		return r(into)
	}
	err := open(decode)
	if err != nil || decoded {
		return err
	}
	return decode(&struct{}{})
}
