package whatsapp

import (
	"testing"

	"github.com/turnway/turnway/internal/channels/channeltest"
)

func TestContract(t *testing.T) {
	channeltest.Run(t, New, map[string]any{"phoneNumberId": "1", "accessToken": "t", "appSecret": "s", "verifyToken": "v"})
}
