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
	larger := *s
	larger.perSession = quota{files: 500, bytes: 100 << 20}
	id, err := larger.put(ctx, sessionID, f)
	return s.baseURL + Path + "/" + id + "/" + f.name, err
}
