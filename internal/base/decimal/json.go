package decimal

import (
	"bytes"
	"encoding/json"
	"math"
	"regexp"
)

// maxFloatDigits is the most significant digits that a program writes for a float64.
const maxFloatDigits = 17

// IsRounded reports whether a JSON number would come back from a float64 with other digits.
// It lets 0.10000000000000001 pass, which is how some programs write 0.1.
func IsRounded(number json.Number) bool {
	kept, err := number.Float64()
	if err != nil {
		return true
	}
	if keepsDigits(number.String(), kept) {
		return false
	}
	return kept == math.Trunc(kept) || len(significantDigits(number.String())) > maxFloatDigits
}

// longNumber matches each number that a float64 may round, and some text that is no number.
var longNumber = regexp.MustCompile(`[\d.]{16}`)

// Unmarshal decodes JSON into plain values, such as a map[string]any. A number that a float64
// would round becomes its text.
func Unmarshal[T any](data []byte) (value T, err error) {
	err = json.Unmarshal(data, &value)
	if err != nil || !longNumber.Match(data) {
		return value, err
	}

	var exact any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&exact) // it has been decoded once already
	return toPlain(exact).(T), nil
}

// Values are a JSON object's members, as Unmarshal decodes them.
type Values map[string]any

// UnmarshalJSON implements json.Unmarshaler.
func (v *Values) UnmarshalJSON(data []byte) (err error) {
	*v, err = Unmarshal[map[string]any](data)
	return err
}

// toPlain replaces each json.Number in value, in place.
func toPlain(value any) any {
	switch value := value.(type) {
	case json.Number:
		if IsRounded(value) {
			return value.String()
		}
		number, _ := value.Float64()
		return number
	case []any:
		for i, item := range value {
			value[i] = toPlain(item)
		}
	case map[string]any:
		for key, member := range value {
			value[key] = toPlain(member)
		}
	}
	return value
}
