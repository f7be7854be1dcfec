package mockapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

var propertyKey = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

func checkSchema(api string, raw json.RawMessage) error {
	var schema Object
	if json.Unmarshal(raw, &schema) != nil || schema["type"] != "object" {
		return errors.New("the schema must have type object")
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
		if schema[keyword] != nil {
			return errors.New("the schema must not have oneOf, anyOf or allOf at the top level")
		}
	}
	if api != APIAnthropic {
		return checkArrays(schema)
	}
	properties, _ := schema["properties"].(Object)
	for name := range properties {
		if !propertyKey.MatchString(name) {
			return fmt.Errorf("input_schema.properties: property keys should match %s", propertyKey)
		}
	}
	return nil
}

func checkArrays(value any) error {
	schema, _ := value.(Object)
	if schema["type"] == "array" && schema["items"] == nil {
		return errors.New("invalid schema: array schema missing items")
	}
	for _, inner := range schema {
		if err := checkArrays(inner); err != nil {
			return err
		}
	}
	return nil
}
