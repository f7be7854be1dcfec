package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/turnway/turnway/internal/base/decimal"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// CheckNumbers refuses JSON that is to be held as plain values, such as an agent's
// variables, if a number at any depth would be rounded. Other faults are the decoder's.
func CheckNumbers(path string, data json.RawMessage) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value) // what cannot be read has no numbers
	if below, found := findRounded(value); found {
		return fault.At(path+below, "has too many digits to be kept exactly as a number; put quotes around it")
	}
	return nil
}

// checkNumbers covers the keys whose numbers become float64. Tools and nodes keep theirs as written.
func (p patch) checkNumbers() error {
	for _, key := range []string{"variables", "objects"} {
		if err := CheckNumbers(key, p[key]); err != nil {
			return err
		}
	}
	return nil
}

// checkProfileNumbers is checkNumbers for the profiles that p gives.
func (p patch) checkProfileNumbers() error {
	var profiles map[string]patch
	_ = json.Unmarshal(p["profiles"], &profiles) // Validate refuses a profile that is not an object
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		if err := profiles[name].checkNumbers(); err != nil {
			return strictjson.Under(strictjson.Join("profiles", name), err)
		}
	}
	return nil
}

// findRounded returns the path of the first such number below value, such as ".orders[0].id".
func findRounded(value any) (path string, found bool) {
	switch value := value.(type) {
	case json.Number:
		return "", decimal.IsRounded(value)
	case []any:
		for i, item := range value {
			if below, found := findRounded(item); found {
				return fmt.Sprintf("[%d]%s", i, below), true
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if below, found := findRounded(value[key]); found {
				return fmt.Sprintf(".%.100s%.500s", key, below), true
			}
		}
	}
	return "", false
}
