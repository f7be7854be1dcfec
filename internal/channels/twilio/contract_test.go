package twilio

import (
	"testing"

	"github.com/turnway/turnway/internal/channels/channeltest"
)

func TestContract(t *testing.T) {
	channeltest.Run(t, New, map[string]any{"accountSid": "AC1", "authToken": "t", "from": "+15550100"})
}
