package objectquery

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/tools"
)

const (
	defaultRows = 20
	maxRows     = 100
)

// query returns the rows that the arguments select, and their count before the limit.
func query(rows []map[string]any, args map[string]any) object {
	filter, _ := args["filter"].(map[string]any)
	found := []map[string]any{}
	for _, row := range rows {
		if matches(row, filter) {
			found = append(found, row)
		}
	}
	if order, ok := args["sort"].(string); ok {
		sortRows(found, order)
	}
	limit := defaultRows
	if n, ok := number(args["limit"]); ok {
		limit = int(n)
	}
	return object{"rows": found[:min(limit, len(found))], "total": len(found)}
}

func matches(row, filter map[string]any) bool {
	for field, condition := range filter {
		operators, ok := condition.(map[string]any)
		if !ok && !equal(row[field], condition) {
			return false
		}
		for operator, operand := range operators {
			if !holds(row[field], operator, operand) {
				return false
			}
		}
	}
	return true
}

func holds(value any, operator string, operand any) bool {
	switch operator {
	case "eq":
		return equal(value, operand)
	case "ne":
		return !equal(value, operand)
	case "in":
		options, _ := operand.([]any)
		return slices.ContainsFunc(options, func(option any) bool { return equal(value, option) })
	case "contains":
		return contains(value, operand)
	}

	order, ok := compare(value, operand)
	switch operator {
	case "gt":
		return ok && order > 0
	case "gte":
		return ok && order >= 0
	case "lt":
		return ok && order < 0
	case "lte":
		return ok && order <= 0
	}
	return false
}

// equal takes a list to equal each of its items.
func equal(value, operand any) bool {
	if items, ok := value.([]any); ok {
		return slices.ContainsFunc(items, func(item any) bool { return equal(item, operand) })
	}
	order, ok := compare(value, operand)
	return ok && order == 0
}

// contains finds a part of a text, or a whole item of a list, in any case.
func contains(value, operand any) bool {
	part := tools.TextOf(operand)
	if items, ok := value.([]any); ok {
		return slices.ContainsFunc(items, func(item any) bool { return strings.EqualFold(tools.TextOf(item), part) })
	}
	text, ok := value.(string)
	return ok && strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// compare orders two strings, numbers or booleans.
func compare(a, b any) (order int, ok bool) {
	switch x := a.(type) {
	case string:
		y, ok := b.(string)
		return strings.Compare(x, y), ok
	case bool:
		y, ok := b.(bool)
		if x && !y {
			order = 1
		} else if y && !x {
			order = -1
		}
		return order, ok
	}
	x, isNumber := number(a)
	y, ok := number(b)
	return cmp.Compare(x, y), isNumber && ok
}

// sortRows is stable, and puts rows that lack the field last.
func sortRows(rows []map[string]any, order string) {
	field, descending := strings.CutPrefix(order, "-")
	slices.SortStableFunc(rows, func(a, b map[string]any) int {
		x := a[field]
		y := b[field]
		order, ok := compare(x, y)
		switch {
		case !ok:
			return strings.Compare(cmp.Or(typeOf(x), "~"), cmp.Or(typeOf(y), "~"))
		case descending:
			return -order
		}
		return order
	})
}

func number(value any) (float64, bool) {
	if n, ok := value.(json.Number); ok {
		f, err := n.Float64()
		return f, err == nil
	}
	v := reflect.ValueOf(value)
	switch {
	case v.CanFloat():
		return v.Float(), true
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanUint():
		return float64(v.Uint()), true
	}
	return 0, false
}

// typeOf gives the JSON type of a value that can be filtered on, else "".
func typeOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	}
	if _, ok := number(value); ok {
		return "number"
	}
	return ""
}
