package config

import (
	"fmt"
	"slices"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/channels"
)

// checkChannels cannot check that an agent exists: it may be one made through the API.
func (c *Config) checkChannels() error {
	for i, entry := range c.Channels {
		path := fmt.Sprintf("channels[%d]", i)
		if err := entry.Validate(); err != nil {
			return strictjson.Under(path, err)
		}
		if first := slices.IndexFunc(c.Channels, func(other channels.Config) bool { return other.ID == entry.ID }); first < i {
			return fault.At(path+".id", "%s is also the id of channels[%d]", entry.ID, first)
		}
		sameNumber := func(other channels.Config) bool { return other.PhoneNumberID == entry.PhoneNumberID }
		if first := slices.IndexFunc(c.Channels, sameNumber); entry.PhoneNumberID != "" && first < i {
			return fault.At(path+".phoneNumberId", "is also that of channels[%d]; a number has one agent", first)
		}
	}
	return nil
}
