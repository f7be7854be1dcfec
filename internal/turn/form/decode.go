package form

import (
	"bytes"
	"encoding/json"

	"github.com/turnway/turnway/internal/base/decimal"
)

// UnmarshalJSON implements json.Unmarshaler. A number that a float64 would round is kept as a string of its digits.
func (a *Answers) UnmarshalJSON(data []byte) error {
	type plain Answers
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode((*plain)(a)); err != nil {
		return err
	}

	for id, value := range a.Values {
		a.Values[id] = keepDigits(value)
	}
	for i, pair := range a.SubmittedData {
		a.SubmittedData[i].Value = keepDigits(pair.Value)
	}
	return nil
}

func keepDigits(value any) any {
	switch v := value.(type) {
	case json.Number:
		return decimal.Value(v.String())
	case []any:
		for i, item := range v {
			v[i] = keepDigits(item)
		}
	}
	return value
}
