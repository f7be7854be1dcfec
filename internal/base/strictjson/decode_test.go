package strictjson_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/turnway/turnway/internal/base/strictjson"
)

type order struct {
	Count int             `json:"count"`
	Gift  *bool           `json:"gift"`
	Lines []line          `json:"lines"`
	Extra map[string]any  `json:"extra"`
	Raw   json.RawMessage `json:"raw"`
	Paid  bool            `json:"-"`
}

type line struct {
	UnitPrice float64 `json:"unitPrice"`
}

func TestFaults(t *testing.T) {
	for input, want := range map[string]string{
		`{"count":1.5}`:                        "count: must be a whole number, not 1.5",
		`{"gift":"s3cret"}`:                    "gift: must be true or false, not text",
		`{"lines":[{},{"unit_price":1}]}`:      "lines[1].unit_price: unknown key; write it as unitPrice",
		`{"lines":[null]}`:                     "lines[0]: is empty; fill it in or remove it",
		`{"-":true}`:                           "-: unknown key; the keys here are count, extra, gift, lines, raw",
		`{"extra":{"id":1234567890123456789}}`: "extra.id: has too many digits to be kept exactly as a number; put quotes around it",
		`[]`:                                   "the top level must be an object of keys and values, not a list",
		`{} {}`:                                "not valid JSON: invalid character '{' after top-level value, at byte 4",
	} {
		if err := strictjson.Decode([]byte(input), new(order)); err == nil || err.Error() != want {
			t.Errorf("%s: %v, want %s", input, err, want)
		}
	}
}

func TestDecodeKnownKeepsDefaultsAndRawText(t *testing.T) {
	got := order{Count: 3}
	err := strictjson.DecodeKnown([]byte(
		` {"count":null, "Count":9, "Paid":true, "gift":false, "lines":[], "extra":{"a":[null]}, "raw":{"b":1,"a":2}}`), &got)
	want := order{Count: 3, Gift: new(false), Lines: []line{}, Extra: map[string]any{"a": []any{nil}}, Raw: []byte(`{"b":1,"a":2}`)}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestUnder(t *testing.T) {
	err := strictjson.Under("orders[2]", strictjson.Decode([]byte(`{"count":true}`), new(order)))
	if strictjson.Path(err) != "orders[2].count" || err.Error() != "orders[2].count: must be a whole number, not true" {
		t.Errorf("got %v", err)
	}
}
