// Package dataurl reads the data: URLs in which users' images are stored.
package dataurl

import "strings"

// Split returns the media type and the Base64 content of a URL that has been checked.
// It reports false for a URL of another scheme.
func Split(url string) (mediaType, base64 string, ok bool) {
	inline, ok := strings.CutPrefix(url, "data:")
	if !ok {
		return "", "", false
	}
	mediaType, base64, _ = strings.Cut(inline, ";base64,")
	return mediaType, base64, true
}
