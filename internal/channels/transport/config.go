package transport

import (
	"maps"
	"net/url"
	"reflect"
	"slices"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// CheckBaseURL checks a channel's baseUrl, which may be empty.
func CheckBaseURL(baseURL string) error {
	if baseURL == "" {
		return nil
	}
	parsed, err := url.Parse(baseURL)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return &channel.ConfigError{Key: "baseUrl", Reason: "must be an http or https URL"}
	}
	return nil
}

// CheckEmpty refuses the first key that is set in keys, a struct with the keys of
// otherType. Files that are made from a template list those, and leave them empty.
func CheckEmpty(keys any, otherType, ownType string) error {
	value := reflect.ValueOf(keys)
	fields := strictjson.Fields(value.Type())
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !value.FieldByIndex(fields[key].Index).IsZero() {
			return &channel.ConfigError{Key: key, Reason: "is for a " + otherType + " channel, and this one's type is " + ownType}
		}
	}
	return nil
}
