// Package whatsapp is the channel for WhatsApp, over Meta's Cloud API.
package whatsapp

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/transport"
)

const (
	defaultBaseURL    = "https://graph.facebook.com"
	defaultAPIVersion = "v26.0"
)

// Config has the keys of a whatsapp channel.
type Config struct {
	BaseURL       string    `json:"baseUrl"`
	PhoneNumberID string    `json:"phoneNumberId"`
	AccessToken   string    `json:"accessToken"`
	AppSecret     string    `json:"appSecret"`
	VerifyToken   string    `json:"verifyToken"`
	APIVersion    string    `json:"apiVersion"`
	Template      *Template `json:"template"`

	UnusedKeys
}

// UnusedKeys are those of a twilio channel, which are accepted while they are empty.
type UnusedKeys struct {
	AccountSID          string `json:"accountSid"`
	AuthToken           string `json:"authToken"`
	From                string `json:"from"`
	MessagingServiceSID string `json:"messagingServiceSid"`
	ImagesAsLinks       bool   `json:"imagesAsLinks"`
}

// A Template is an approved WhatsApp template, which is sent outside the 24-hour window.
type Template struct {
	Name     string `json:"name"`
	Language string `json:"language"`
	// WithText passes the reply as the body's one parameter.
	WithText bool `json:"withText"`
}

var validAPIVersion = regexp.MustCompile(`^v\d+\.\d+$`)

// check names the first faulty key, and never quotes a secret.
func (c Config) check() error {
	err := cmp.Or(transport.CheckBaseURL(c.BaseURL), transport.CheckEmpty(c.UnusedKeys, "twilio", "whatsapp"))
	if err != nil {
		return err
	}

	const required = "is required for a whatsapp channel"
	switch {
	case c.APIVersion != "" && !validAPIVersion.MatchString(c.APIVersion):
		return &channel.ConfigError{Key: "apiVersion", Reason: "must be a Graph API version, such as v26.0"}
	case c.Template != nil && (c.Template.Name == "" || c.Template.Language == ""):
		return &channel.ConfigError{
			Key:    "template",
			Reason: "needs the name and the language of an approved template, such as {name: follow_up, language: en_US}",
		}
	case c.PhoneNumberID == "":
		return &channel.ConfigError{Key: "phoneNumberId", Reason: required}
	case c.AccessToken == "":
		return &channel.ConfigError{Key: "accessToken", Reason: required}
	case c.AppSecret == "":
		return &channel.ConfigError{Key: "appSecret", Reason: required}
	case c.VerifyToken == "":
		return &channel.ConfigError{Key: "verifyToken", Reason: required}
	}
	return nil
}

// An adapter is one WhatsApp number.
type adapter struct {
	config Config
}

var (
	_ channel.Describer  = (*adapter)(nil)
	_ channel.Renderer   = (*adapter)(nil)
	_ channel.Challenger = (*adapter)(nil)
	_ channel.Downloader = (*adapter)(nil)
	_ channel.ReadMarker = (*adapter)(nil)
)

// New is the channel.Factory of WhatsApp.
func New(entry channel.Config) (channel.Channel, error) {
	var config Config
	if err := entry.Decode(&config); err != nil {
		return nil, err
	}
	if err := config.check(); err != nil {
		return nil, err
	}

	config.BaseURL = cmp.Or(strings.TrimRight(config.BaseURL, "/"), defaultBaseURL)
	config.APIVersion = cmp.Or(config.APIVersion, defaultAPIVersion)
	return &adapter{config: config}, nil
}

// Preview returns a channel without an account, which is only good for rendering.
func Preview() channel.Channel {
	return &adapter{}
}

// Traits implements channel.Describer. All the numbers of one Meta app share its webhook.
func (a *adapter) Traits() channel.Traits {
	return channel.Traits{
		Origin:      "whatsapp",
		UserIDInput: "whatsappUserId",
		Number:      channel.Number{ID: a.config.PhoneNumberID, ConfigKey: "phoneNumberId", Group: a.config.AppSecret},
	}
}

// urlOf returns the URL of an object in the Graph API.
func (a *adapter) urlOf(id string) string {
	return a.config.BaseURL + "/" + a.config.APIVersion + "/" + url.PathEscape(id)
}

func (a *adapter) credentials() http.Header {
	return http.Header{"Authorization": {"Bearer " + a.config.AccessToken}}
}
