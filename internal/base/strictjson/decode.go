// Package strictjson reads JSON that people write, such as definitions and request
// bodies, and gives the path of whatever does not fit: "tools[1].url".
//
// Keys match in their exact case, and null leaves a value unset. An error never
// quotes a string's value, which may be a secret.
package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/base/decimal"
	"github.com/turnway/turnway/internal/base/fault"
)

// Decode fills the value that into points to, and refuses unknown keys.
func Decode(data []byte, into any) error { return decoder{strict: true}.root(data, into) }

// DecodeKnown is Decode, but ignores unknown keys.
func DecodeKnown(data []byte, into any) error { return decoder{}.root(data, into) }

type decoder struct {
	strict bool
	// topKeys are accepted in the outermost object even if its struct lacks them.
	topKeys []string
}

func (d decoder) root(data []byte, into any) error {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return fmt.Errorf("cannot decode into %T; pass a pointer", into)
	}
	if !utf8.Valid(data) {
		return fault.New(fault.InvalidRequest, "the JSON is not valid UTF-8")
	}

	var raw json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fault.New(fault.InvalidRequest, "not valid JSON: %v, at byte %d", err, syntax.Offset)
		}
		return err
	}
	return d.value(raw, target.Elem(), "")
}

func (d decoder) value(raw json.RawMessage, v reflect.Value, path string) error {
	if string(raw) == "null" {
		return nil
	}
	if decode := ownDecoder(v); decode != nil {
		if err := decode(raw); err != nil {
			return at(path, "%.200v", err)
		}
		return nil
	}

	switch v.Kind() {
	case reflect.Pointer:
		// What it points to may be shared, so a copy is filled.
		copied := reflect.New(v.Type().Elem())
		if !v.IsNil() {
			copied.Elem().Set(v.Elem())
		}
		v.Set(copied)
		return d.value(raw, v.Elem(), path)
	case reflect.Struct, reflect.Map:
		return d.object(raw, v, path)
	case reflect.Slice:
		return d.list(raw, v, path)
	}

	if json.Unmarshal(raw, v.Addr().Interface()) != nil {
		return mismatch(raw, v, path)
	}
	number, isFloat := v.Interface().(float64)
	if isFloat && math.Abs(number) >= 1<<53 && !bytes.ContainsAny(raw, ".eE") {
		return at(path, "has too many digits to be kept exactly as a number; put quotes around it")
	}
	if v.Kind() == reflect.Interface && (raw[0] == '{' || raw[0] == '[') {
		nested, _ := decimal.Unmarshal[any](raw) // it has been decoded once already
		v.Set(reflect.ValueOf(nested))
	}
	return nil
}

func (d decoder) object(raw json.RawMessage, v reflect.Value, path string) error {
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil {
		return mismatch(raw, v, path)
	}
	if v.Kind() == reflect.Map {
		if v.Type().Key().Kind() != reflect.String {
			return at(path, "cannot be read into %s, whose keys are not strings", v.Type())
		}
		v.Set(reflect.MakeMapWithSize(v.Type(), len(members)))
	}

	fields := Fields(v.Type())
	for _, key := range slices.Sorted(maps.Keys(members)) {
		var err error
		if v.Kind() == reflect.Map {
			member := reflect.New(v.Type().Elem()).Elem()
			err = d.value(members[key], member, Join(path, key))
			v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), member)
		} else if field, known := fields[key]; known {
			err = d.value(members[key], v.FieldByIndex(field.Index), Join(path, key))
		} else if d.strict && !HasRest(v.Type()) {
			err = d.checkExtraKey(path, key, fields)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) list(raw json.RawMessage, v reflect.Value, path string) error {
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		return mismatch(raw, v, path)
	}

	v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	for i, item := range items {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		if string(item) == "null" && v.Type().Elem().Kind() != reflect.Interface {
			return at(itemPath, "is empty; fill it in or remove it")
		}
		v.Grow(1)
		v.SetLen(i + 1)
		if err := d.value(item, v.Index(i), itemPath); err != nil {
			return err
		}
	}
	return nil
}

func mismatch(raw json.RawMessage, v reflect.Value, path string) error {
	want := "a number"
	kind := v.Kind()
	switch {
	case kind == reflect.Struct || kind == reflect.Map:
		want = "an object of keys and values"
	case kind == reflect.Slice:
		want = "a list"
	case kind == reflect.String:
		want = "text"
	case kind == reflect.Bool:
		want = "true or false"
	case v.CanInt() || v.CanUint():
		want = "a whole number"
	}

	got, named := map[byte]string{'{': "an object", '[': "a list", '"': "text"}[raw[0]]
	if !named {
		got = fmt.Sprintf("%.40s", bytes.TrimSpace(raw))
	}
	return at(path, "must be %s, not %s", want, got)
}

// checkExtraKey refuses a key for which the object at path has no field.
func (d decoder) checkExtraKey(path, key string, fields map[string]reflect.StructField) error {
	known := slices.Collect(maps.Keys(fields))
	if path == "" {
		known = append(known, d.topKeys...)
	}
	if slices.Contains(known, key) {
		return nil
	}
	slices.Sort(known)
	return unknownKey(Join(path, key), key, slices.Compact(known))
}

func unknownKey(path, key string, known []string) error {
	loose := strings.NewReplacer("_", "", "-", "", " ", "", "\u00a0", "").Replace(key)
	for _, candidate := range known {
		if strings.EqualFold(loose, candidate) {
			return at(path, "unknown key; write it as %s", candidate)
		}
	}
	return at(path, "unknown key; the keys here are %s", strings.Join(known, ", "))
}
