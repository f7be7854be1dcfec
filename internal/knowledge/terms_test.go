package knowledge

import "testing"

func TestFormsOfAWordShareAStem(t *testing.T) {
	for _, forms := range [][]string{
		{"ship", "ships", "shipped", "shipping"},
		{"policy", "policies"},
		{"pay", "pays", "paying"},
		{"quick", "quickly"},
		{"envio", "envios"},
		{"gatto", "gatti", "gatta", "gatte"},
	} {
		for _, form := range forms {
			if stem(form) != stem(forms[0]) {
				t.Errorf("%s has the stem %s, and %s has %s", form, stem(form), forms[0], stem(forms[0]))
			}
		}
	}
}
