package remote_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/remote"
)

func TestOnlyLongCredentialsAreMaskedInProse(t *testing.T) {
	headers := map[string]string{"Authorization": "Bearer sk-0123456789ab", "X-Api-Key": "test", "X-Team": "customer-support"}
	got := remote.CredentialsOf(tools.Definition{Headers: headers}).Redact("a test of customer-support with sk-0123456789ab")
	if want := "a test of customer-support with " + remote.Mask; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStreamIsMaskedHoweverItIsSplit(t *testing.T) {
	const key = "sk-sk-0123456789"
	secrets := remote.CredentialsOf(tools.Definition{Headers: map[string]string{"X-Key": key}})
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{key, key[:2], key[:3], key[:9], " ", "é", "word"}
	for range 3000 {
		text := ""
		for range random.IntN(8) {
			text += words[random.IntN(len(words))]
		}
		redactor := remote.StreamRedactor{Secrets: secrets}
		got := ""
		for rest := text; rest != ""; {
			size := min(1+random.IntN(12), len(rest))
			got += redactor.Write(rest[:size])
			rest = rest[size:]
		}
		got += redactor.Flush()

		// Between the masks, the text is as it was, but for the first bytes of the key.
		gotParts := strings.Split(got, remote.Mask)
		wantParts := strings.Split(text, key)
		if len(gotParts) != len(wantParts) || gotParts[len(gotParts)-1] != wantParts[len(wantParts)-1] {
			t.Fatalf("%q gave %q", text, got)
		}
		for i, part := range gotParts {
			if leaked, kept := strings.CutPrefix(part, wantParts[i]); !kept || !strings.HasPrefix(key[:3], leaked) {
				t.Fatalf("%q gave %q", text, got)
			}
		}
	}
}
