package tools

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// rowsKey identifies a collection, which never changes once it is in a Scope.
type rowsKey struct {
	first *map[string]any
	count int
}

// collection names what an object_query reads, and says whether the session
// brings it. The agent's own collections come first.
func (d Definition) collection(objects map[string][]map[string]any) (name string, ofSession bool, err error) {
	name = cmp.Or(d.Collection, d.Name)
	if _, own := objects[name]; own {
		return name, false, nil
	}
	if name == CollectionContact || name == CollectionOpportunities {
		return name, true, nil
	}
	names := slices.Sorted(maps.Keys(objects))
	if d.Collection == "" && len(names) == 1 {
		return names[0], false, nil
	}
	if len(names) == 0 {
		return "", false, errors.New("the agent has no objects; add some, or name contact or opportunities")
	}
	return "", false, fmt.Errorf("name one of %s, contact or opportunities", keyList(objects))
}

func (r *Runner) queryTool(t Tool, s Scope) (Tool, error) {
	name, ofSession, err := t.Definition.collection(s.Objects)
	switch rows := s.Objects[name]; {
	case err != nil:
		return t, err
	case ofSession && r.natives == nil:
		return t, errNoNatives
	case ofSession:
		t.Parameters = querySchema([]map[string]any{r.natives.Shape(name)})
	case rows == nil:
		return t, errWithheld
	case len(rows) == 0:
		t.Parameters = querySchema(nil)
	default:
		key := rowsKey{&rows[0], len(rows)}
		cached := false
		t.Parameters, cached = r.querySchemas.get(key)
		if !cached {
			t.Parameters = querySchema(rows)
			r.querySchemas.put(key, t.Parameters)
		}
	}
	t.Definition.Collection = name
	t.Description = cmp.Or(t.Description, "Look up rows of "+name+".")
	return t, nil
}

type object = map[string]any

func closedObject(properties object) object {
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

// querySchema offers each field the operators that suit the types it has in rows.
func querySchema(rows []map[string]any) json.RawMessage {
	types := map[string]map[string]bool{}
	for _, row := range rows {
		for field, value := range row {
			if types[field] == nil {
				types[field] = map[string]bool{}
			}
			types[field][typeOf(value)] = true
		}
	}
	fields := object{}
	orders := []string{}
	for _, field := range slices.Sorted(maps.Keys(types)) {
		if condition := conditionSchema(types[field]); condition != nil {
			fields[field] = condition
			orders = append(orders, field, "-"+field)
		}
	}
	filter := closedObject(fields)
	filter["description"] = "Every condition must hold. A bare value means eq; contains ignores case."
	sort := object{"type": "string", "description": "A field, with - in front for descending order."}
	if len(orders) > 0 {
		sort["enum"] = orders
	} else {
		delete(filter, "additionalProperties") // with no rows, no field is wrong
	}
	limit := object{"type": "integer", "minimum": 1, "maximum": maxRows, "description": fmt.Sprintf("At most this many rows; %d if absent.", defaultRows)}
	return jsonx.Must(closedObject(object{"filter": filter, "sort": sort, "limit": limit}))
}

func conditionSchema(has map[string]bool) object {
	var scalars []string
	for _, name := range []string{"string", "number", "boolean"} {
		if has[name] || has["array"] && name != "boolean" {
			scalars = append(scalars, name)
		}
	}
	if scalars == nil {
		return nil
	}
	value := object{"type": scalars}
	if len(scalars) == 1 {
		value = object{"type": scalars[0]}
	}
	operators := object{"eq": value, "ne": value, "in": object{"type": "array", "items": value, "maxItems": maxRows}}
	if has["string"] || has["number"] {
		maps.Copy(operators, object{"gt": value, "gte": value, "lt": value, "lte": value})
	}
	if has["string"] || has["array"] {
		operators["contains"] = value
	}
	return object{"anyOf": []object{value, closedObject(operators)}}
}
