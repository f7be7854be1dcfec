package remoteagent

import (
	"mime"
	"net/url"
	"path"
	"strings"

	"github.com/turnway/turnway/internal/base/dataurl"
)

// DescribeImage returns the media type of a user's image, which is "" if its URL does not
// tell. For a data: URL it also returns the bytes, in Base64.
func DescribeImage(image string) (mediaType, base64 string) {
	mediaType, base64, isInline := dataurl.Split(image)
	if isInline {
		return mediaType, base64
	}
	parsed, err := url.Parse(image)
	if err != nil {
		return "", ""
	}
	mediaType = mime.TypeByExtension(path.Ext(parsed.Path))
	if !strings.HasPrefix(mediaType, "image/") {
		return "", ""
	}
	return mediaType, ""
}
