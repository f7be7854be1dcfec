package channels_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/config"
)

func TestAnErrorNamesItsKey(t *testing.T) {
	sms := object{"id": "sms", "type": "twilio", "agent": "a", "accountSid": "AC1", "authToken": "t", "from": "+15550100"}
	chat := object{
		"id": "chat", "type": "whatsapp", "agent": "a",
		"phoneNumberId": "1", "accessToken": "t", "appSecret": "s", "verifyToken": "v",
	}
	for _, c := range []struct {
		key          string
		base, change object
	}{
		{"", sms, object{"from": "", "messagingServiceSid": "MG1"}},
		{"", sms, object{"appSecret": "", "template": nil}}, // the other type's keys, left empty
		{"", chat, object{"id": "b", "phoneNumberId": "2", "imagesAsLinks": false}},
		{"", chat, object{"id": "b", "phoneNumberId": "2", "imagesAsLinks": "no"}},
		{"imagesAsLink", sms, object{"imagesAsLink": false}},
		{"id", sms, object{"id": "a:b"}},
		{"id", sms, object{"id": "chat"}},
		{"type", sms, object{"type": "sms"}},
		{"agent", sms, object{"agent": ""}},
		{"baseUrl", sms, object{"baseUrl": "api.twilio.com"}},
		{"from", sms, object{"from": "+1 555 0100"}},
		{"authToken", sms, object{"authToken": ""}},
		{"appSecret", sms, object{"appSecret": "s"}},
		{"phoneNumberId", chat, object{"id": "b", "phoneNumberId": ""}},
		{"phoneNumberId", chat, object{"id": "b"}},
		{"template", chat, object{"id": "b", "template": object{"name": "n"}}},
	} {
		entry := maps.Clone(c.base)
		maps.Copy(entry, c.change)
		file := filepath.Join(t.TempDir(), "turnway.yaml")
		if err := os.WriteFile(file, jsonx.Must(object{"channels": []object{chat, entry}}), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := config.Load(config.Options{File: file, Backends: builtin.Backends()})
		if (err == nil) != (c.key == "") || err != nil && !strings.Contains(err.Error(), "channels[1]."+c.key+":") {
			t.Errorf("%v: %v, want an error at %q", c.change, err, c.key)
		}
	}
}
