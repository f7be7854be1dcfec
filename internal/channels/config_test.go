package channels

import (
	"strings"
	"testing"
)

func TestValidateNamesTheKey(t *testing.T) {
	valid := Config{ID: "sms", Type: TypeTwilio, Agent: "a", AccountSID: "AC1", AuthToken: "t", From: "+15550100"}
	for key, change := range map[string]func(*Config){
		"": func(c *Config) {
			c.From = ""
			c.MessagingServiceSID = "MG1"
		},
		"id":            func(c *Config) { c.ID = "a:b" },
		"type":          func(c *Config) { c.Type = "sms" },
		"agent":         func(c *Config) { c.Agent = "" },
		"baseUrl":       func(c *Config) { c.BaseURL = "api.twilio.com" },
		"from":          func(c *Config) { c.From = "+1 555 0100" },
		"authToken":     func(c *Config) { c.AuthToken = "" },
		"appSecret":     func(c *Config) { c.AppSecret = "s" },
		"phoneNumberId": func(c *Config) { c.Type = TypeWhatsApp },
		"template":      func(c *Config) { c.Template = &Template{Name: "n"} },
	} {
		c := valid
		change(&c)
		if err := c.Validate(); (err == nil) != (key == "") || err != nil && !strings.HasPrefix(err.Error(), key+":") {
			t.Errorf("%q: %v", key, err)
		}
	}
}
