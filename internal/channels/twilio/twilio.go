// Package twilio is the channel for SMS, over Twilio's Messaging API.
package twilio

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"regexp"
	"strings"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/channels/transport"
)

const defaultBaseURL = "https://api.twilio.com"

// Config has the keys of a twilio channel.
type Config struct {
	BaseURL             string `json:"baseUrl"`
	AccountSID          string `json:"accountSid"`
	AuthToken           string `json:"authToken"`
	From                string `json:"from"`
	MessagingServiceSID string `json:"messagingServiceSid"`
	// ImagesAsLinks is for a number that cannot send MMS.
	ImagesAsLinks bool `json:"imagesAsLinks"`

	UnusedKeys
}

// UnusedKeys are those of a whatsapp channel, which are accepted while they are empty.
type UnusedKeys struct {
	PhoneNumberID string `json:"phoneNumberId"`
	AccessToken   string `json:"accessToken"`
	AppSecret     string `json:"appSecret"`
	VerifyToken   string `json:"verifyToken"`
	APIVersion    string `json:"apiVersion"`
	Template      any    `json:"template"`
}

// validSender matches a number in E.164, a short code or a name.
var validSender = regexp.MustCompile(`^(\+\d{5,15}|\d{3,8}|[A-Za-z][A-Za-z0-9 &_+-]{0,10})$`)

// check names the first faulty key, and never quotes a secret.
func (c Config) check() error {
	err := cmp.Or(transport.CheckBaseURL(c.BaseURL), transport.CheckEmpty(c.UnusedKeys, "whatsapp", "twilio"))
	if err != nil {
		return err
	}

	const required = "is required for a twilio channel"
	switch {
	case c.From != "" && !validSender.MatchString(c.From):
		return &channel.ConfigError{
			Key:    "from",
			Reason: `must be a number with its country code and no spaces, in quotes, such as "+15550100"`,
		}
	case c.AccountSID == "":
		return &channel.ConfigError{Key: "accountSid", Reason: required}
	case c.AuthToken == "":
		return &channel.ConfigError{Key: "authToken", Reason: required}
	case c.From == "" && c.MessagingServiceSID == "":
		return &channel.ConfigError{Key: "from", Reason: required}
	}
	return nil
}

// An adapter is one Twilio number.
type adapter struct {
	config     Config
	publicURL  string
	webhookURL string
}

var (
	_ channel.Describer  = (*adapter)(nil)
	_ channel.Renderer   = (*adapter)(nil)
	_ channel.Downloader = (*adapter)(nil)
)

// New is the channel.Factory of Twilio.
func New(entry channel.Config) (channel.Channel, error) {
	var config Config
	if err := entry.Decode(&config); err != nil {
		return nil, err
	}
	if err := config.check(); err != nil {
		return nil, err
	}

	config.BaseURL = cmp.Or(strings.TrimRight(config.BaseURL, "/"), defaultBaseURL)
	return &adapter{config: config, publicURL: entry.PublicURL, webhookURL: entry.WebhookURL}, nil
}

// Preview returns a channel without an account, which is only good for rendering.
func Preview(imagesAsLinks bool) channel.Channel {
	return &adapter{config: Config{ImagesAsLinks: imagesAsLinks}}
}

// keywords are those that Twilio acts on, whatever the gateway does.
// On other services the same words are ordinary, as in cancelling an order.
var keywords = render.Keywords{
	"CANCEL": channel.Stop,
	"END":    channel.Stop,
	"QUIT":   channel.Stop,
	"REVOKE": channel.Stop,
	"INFO":   channel.Help,
}

// Traits implements channel.Describer.
func (a *adapter) Traits() channel.Traits {
	return channel.Traits{Origin: "sms", Keywords: keywords, ConfirmsConsent: true}
}

func (a *adapter) credentials() http.Header {
	pair := a.config.AccountSID + ":" + a.config.AuthToken
	return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(pair))}}
}
