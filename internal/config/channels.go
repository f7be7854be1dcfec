package config

import (
	"fmt"

	"github.com/turnway/turnway/internal/channels"
)

// OpenChannels makes the channels of the `channels` section.
func (c *Config) OpenChannels() ([]*channels.Channel, error) {
	return c.backends.Channels.Open(c.Channels, c.PublicURL)
}

func (c *Config) checkChannels() error {
	if c.backends == nil {
		return nil
	}
	_, err := c.OpenChannels()
	return err
}

// attachChannelSections lets each channel's type decode its own keys.
func (c *Config) attachChannelSections() {
	for i := range c.Channels {
		own := section{node: c.from.sections[fmt.Sprintf("channels[%d]", i)]}
		c.Channels[i].Rest = restOf[channels.Config](own)
	}
}
