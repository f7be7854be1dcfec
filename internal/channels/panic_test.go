package channels

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/turnway/turnway/gateway/channel"
)

func TestAPanicInAWebhookIsAnError(t *testing.T) {
	engineless := &Service{Options: Options{Logger: slog.New(slog.DiscardHandler)}}
	batch := channel.Batch{Messages: []channel.Inbound{{ID: "m", From: channel.Address{UserID: "u"}}}}
	if err := engineless.store(t.Context(), &Channel{}, batch); !errors.Is(err, errPanicked) {
		t.Errorf("got %v", err)
	}
}
