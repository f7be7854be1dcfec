package vault_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/db/vault"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestSecretKeySetLaterKeepsSecretsAndIsThenRequired(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		d := testenv.OpenDB(t, fresh(t))
		first, err := vault.Open(t.Context(), d, "")
		if err != nil {
			t.Fatal(err)
		}
		sealed := first.Seal([]byte("hunter2"), "agent a")
		if bytes.Contains(sealed, []byte("hunter2")) {
			t.Error("the sealed value shows its text")
		}
		if _, err := first.Unseal(sealed, "agent b"); err == nil {
			t.Error("a value opened under another context")
		}
		if _, err := first.Unseal(sealed[:3], "agent a"); err == nil {
			t.Error("a cut value opened")
		}

		for range 2 {
			later, err := vault.Open(t.Context(), d, "correct horse battery")
			if err != nil {
				t.Fatal(err)
			}
			if plain, err := later.Unseal(sealed, "agent a"); string(plain) != "hunter2" {
				t.Errorf("Unseal = %q, %v", plain, err)
			}
		}
		for secretKey, want := range map[string]string{"": "none is set", "another long phrase": "not the one"} {
			if _, err := vault.Open(t.Context(), d, secretKey); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Open with %q: %v, want %q", secretKey, err, want)
			}
		}
	})
}
