package config

func (c *Config) checkChannels() error { return nil }
