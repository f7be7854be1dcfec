package objectquery

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/turnway/turnway/internal/base/jsonx"
)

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
	limit := object{
		"type":        "integer",
		"minimum":     1,
		"maximum":     maxRows,
		"description": fmt.Sprintf("At most this many rows; %d if absent.", defaultRows),
	}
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
