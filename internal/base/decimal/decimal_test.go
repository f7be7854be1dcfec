package decimal

import (
	"encoding/json"
	"testing"
)

func TestOnlyWhatAFloatHoldsBecomesOne(t *testing.T) {
	for text, want := range map[string]float64{
		"0": 0, "120": 120, "-0.5": -0.5, ".5": 0.5, "12.": 12, "19.90": 19.9, "1E3": 1000, "9007199254740991": 1<<53 - 1,
	} {
		if got := Value(text); got != want {
			t.Errorf("Value(%q) = %#v, want %v", text, got, want)
		}
	}
	for _, text := range []string{
		"00340434161094042557", "01234", "-007", "+447700900123", "9007199254740993", "100000000000000000000000",
		"0.1234567890123456789", "1e-999",
	} {
		if got := Value(text); got != text || !Valid(text) {
			t.Errorf("Value(%q) = %#v and Valid is %t, want the same text and true", text, got, Valid(text))
		}
	}
}

func TestOtherNotationsAreNotValid(t *testing.T) {
	for _, text := range []string{"", ".", "12,5", "1 000", "1.2.3", "0x1p4", "1_000", "Inf", "NaN", "1e999"} {
		if Valid(text) {
			t.Errorf("%q is valid", text)
		}
	}
}

func TestValuesKeepALongNumberAsText(t *testing.T) {
	var values Values
	err := json.Unmarshal([]byte(`{"count":3,"order":{"ids":[12345678901234567891,1.5]}}`), &values)
	kept, _ := json.Marshal(values)
	if want := `{"count":3,"order":{"ids":["12345678901234567891",1.5]}}`; err != nil || string(kept) != want {
		t.Errorf("got %s and %v, want %s", kept, err, want)
	}
}
