package upload

import (
	"context"
	"errors"
	"strings"
)

// KeepImage stores a photo that came over a channel, for the session with this
// row id, and returns its URL. Such a session lasts as long as its sender writes,
// so it gets more room than a chat on a page.
func (s *Service) KeepImage(ctx context.Context, sessionID int64, content []byte) (string, error) {
	f, err := identify("photo", content)
	if err != nil || !strings.HasPrefix(f.contentType, "image/") {
		return "", errors.New("it is not a PNG, JPEG, GIF or WebP image")
	}
	chat, err := s.Sessions.LoadByID(ctx, sessionID)
	if err != nil {
		return "", err
	}
	id, err := s.put(ctx, chat.Head, f, sessionQuota{files: 500, bytes: 100 << 20})
	return s.BaseURL + Path + "/" + id + "/" + f.name, err
}
