package tools

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// These are what providers accept in one request.
const (
	MaxTools      = 128
	MaxNameLength = 64
)

const maxTimeout = 10 * time.Minute

var validName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// Validate checks an agent's tools against its collections. The error gives the path of
// the first mistake, and never a secret. A nil Registry checks nothing.
func (r *Registry) Validate(defs []Definition, objects Objects) error {
	if r == nil {
		return nil
	}
	if len(defs) > MaxTools {
		return fault.At("tools", "there are %d; an agent takes at most %d", len(defs), MaxTools)
	}

	// A flow may refer to a tool by its name or its id, so the two share one set of values.
	owners := map[string]int{}
	claim := func(i int, field, value string) error {
		other, taken := owners[value]
		if taken && other != i && value != "" {
			return fault.At(field, "%q is already the name or id of tools[%d]", value, other)
		}
		owners[value] = i
		return nil
	}
	for i, def := range defs {
		err := cmp.Or(r.validate(def, objects), claim(i, "name", def.Name), claim(i, "id", def.ID))
		if err != nil {
			return strictjson.Under(fmt.Sprintf("tools[%d]", i), err)
		}
	}
	return nil
}

func (r *Registry) validate(def Definition, objects Objects) error {
	toolType, known := r.Types[def.Type]
	switch {
	case !validName.MatchString(def.Name):
		return fault.At("name", "give 1 to %d letters, digits, _ or -", MaxNameLength)
	case def.Name == RequestHandoff:
		return fault.At("name", "%s is built in; choose another name", RequestHandoff)
	case !known:
		return fault.At("type", "%q is not one of %s", def.Type, KeyList(r.Types))
	case def.Mode != "" && def.Mode != ModeAuto && def.Mode != ModeConfirm:
		return fault.At("mode", "%q is not auto or confirm", def.Mode)
	case def.Mode == ModeAuto && toolType.Write:
		return fault.At("mode",
			"a tool of type %s is a write and always waits for review; leave mode out or set it to confirm", def.Type)
	case time.Duration(def.Timeout) > maxTimeout:
		return fault.At("timeout", "may be at most %s", maxTimeout)
	}

	for _, field := range def.givenFields() {
		if !slices.Contains(toolType.Fields, field) {
			return fault.At(field, "a tool of type %s does not take it", def.Type)
		}
		if def.Native != "" && field != "native" && field != "parameters" {
			return fault.At(field, "a native tool makes no HTTP call; give either native or url")
		}
	}
	if err := CheckSchema(def.Parameters); err != nil {
		return fault.At("parameters", "%v", err)
	}
	if def.Native == "" {
		return toolType.Backend.Validate(def, objects)
	}

	native, known := r.Natives[def.Native]
	switch {
	case !known:
		return fault.At("native", "%q is not one of %s", def.Native, KeyList(r.Natives))
	case !native.ReadOnly && !toolType.Write:
		return fault.At("type", "%s is a write, so its type must be action", def.Native)
	}
	return nil
}

// givenFields lists the keys that are set, among those that only some types take.
func (d Definition) givenFields() []string {
	given := map[string]bool{
		"collection": d.Collection != "",
		"headers":    len(d.Headers) > 0,
		"method":     d.Method != "",
		"native":     d.Native != "",
		"parameters": !absent(d.Parameters),
		"read":       len(d.Read) > 0,
		"url":        d.URL != "",
	}
	maps.DeleteFunc(given, func(_ string, isGiven bool) bool { return !isGiven })
	return slices.Sorted(maps.Keys(given))
}

// KeyList names the keys of m in order, for an error message.
func KeyList[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }
