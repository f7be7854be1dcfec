package channels

import (
	"errors"
	"log/slog"
	"testing"
)

func TestAPanicInAWebhookIsAnError(t *testing.T) {
	engineless := &Service{Options: Options{Logger: slog.New(slog.DiscardHandler)}}
	if err := engineless.store(t.Context(), &channel{}, []update{{message: &inbound{}}}); !errors.Is(err, errPanicked) {
		t.Errorf("got %v", err)
	}
}
