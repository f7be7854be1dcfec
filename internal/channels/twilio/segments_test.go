package twilio

import (
	"fmt"
	"strings"
	"testing"
)

func TestSegments(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("a", 160):                                  "GSM-7 1",
		strings.Repeat("a", 159) + "€":                            "GSM-7 2",
		strings.Repeat("[", 69) + "ж":                             "UCS-2 1",
		strings.Repeat("a", 69) + "📦":                             "UCS-2 2",
		strings.Repeat("a", 152) + "€" + strings.Repeat("a", 152): "GSM-7 3",
	} {
		if encoding, count := segments(text); fmt.Sprint(encoding, " ", count) != want {
			t.Errorf("%q: %s %d, want %s", text, encoding, count, want)
		}
	}
}
