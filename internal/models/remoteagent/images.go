package remoteagent

import (
	"mime"
	"net/url"
	"path"
	"strings"
)

// DescribeImage returns the media type of a user's image, which is "" if its URL does not
// tell. For a data: URL it also returns the bytes, in Base64.
func DescribeImage(image string) (mediaType, base64 string) {
	if inline, ok := strings.CutPrefix(image, "data:"); ok {
		mediaType, base64, _ = strings.Cut(inline, ";base64,")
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
