package channels

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/channels/render"
)

// The types of channel.
const (
	TypeWhatsApp = "whatsapp"
	TypeTwilio   = "twilio"
)

// A Config is one entry of the config file's `channels`.
type Config struct {
	ID string `json:"id"`
	// Type is "whatsapp" or "twilio".
	Type    string `json:"type"`
	Agent   string `json:"agent"`
	BaseURL string `json:"baseUrl"`
	// BurstWindow is how long a turn waits for the sender's next message.
	BurstWindow *jsonx.Duration `json:"burstWindow"`
	// OrderWait is how long a message waits for the one before it to be delivered.
	OrderWait *jsonx.Duration `json:"orderWait"`
	Texts     Texts           `json:"texts"`

	PhoneNumberID string    `json:"phoneNumberId"`
	AccessToken   string    `json:"accessToken"`
	AppSecret     string    `json:"appSecret"`
	VerifyToken   string    `json:"verifyToken"`
	APIVersion    string    `json:"apiVersion"`
	Template      *Template `json:"template"`

	AccountSID          string `json:"accountSid"`
	AuthToken           string `json:"authToken"`
	From                string `json:"from"`
	MessagingServiceSID string `json:"messagingServiceSid"`
	ImagesAsLinks       bool   `json:"imagesAsLinks"`
}

// Texts are the automatic answers, in Markdown.
type Texts struct {
	Help        string `json:"help"`
	Unsupported string `json:"unsupported"`
	Stopped     string `json:"stopped"`
	Started     string `json:"started"`
}

// A Template is an approved WhatsApp template, sent outside the 24-hour window.
type Template struct {
	Name     string `json:"name"`
	Language string `json:"language"`
	// WithText passes the reply as the body's one parameter.
	WithText bool `json:"withText"`
}

// Target is what the channel's turns are rendered for.
func (c Config) Target() render.Target {
	if c.Type == TypeTwilio {
		return render.Target{Channel: render.SMS, ImagesAsLinks: c.ImagesAsLinks}
	}
	return render.Target{Channel: render.WhatsApp}
}

func (c Config) withDefaults() Config {
	c.BaseURL = cmp.Or(strings.TrimRight(c.BaseURL, "/"), map[string]string{TypeWhatsApp: "https://graph.facebook.com", TypeTwilio: "https://api.twilio.com"}[c.Type])
	c.APIVersion = cmp.Or(c.APIVersion, "v26.0")
	c.BurstWindow = cmp.Or(c.BurstWindow, new(jsonx.Duration(time.Second)))
	c.OrderWait = cmp.Or(c.OrderWait, new(jsonx.Duration(2*time.Second)))
	c.Texts = Texts{
		Help:        cmp.Or(c.Texts.Help, "Write your question and we will answer here. Reply STOP to get no more messages."),
		Unsupported: cmp.Or(c.Texts.Unsupported, "Sorry, I can't read that message. Could you send it as text?"),
		Stopped:     cmp.Or(c.Texts.Stopped, "You will get no more messages from us. Reply START to get them again."),
		Started:     cmp.Or(c.Texts.Started, "You will get our messages. How can we help?"),
	}
	return c
}

var (
	wellFormedID      = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
	wellFormedVersion = regexp.MustCompile(`^v\d+\.\d+$`)
	// A sender is a number in E.164, a short code or a name.
	wellFormedSender = regexp.MustCompile(`^(\+\d{5,15}|\d{3,8}|[A-Za-z][A-Za-z0-9 &_+-]{0,10})$`)
)

// Validate names the first faulty key, and never quotes a secret.
func (c Config) Validate() error {
	base, err := url.Parse(c.BaseURL)
	switch {
	case !wellFormedID.MatchString(c.ID):
		return fault.At("id", "must be 1 to 64 letters, digits, - or _, as it ends the webhook's URL")
	case c.Type != TypeWhatsApp && c.Type != TypeTwilio:
		return fault.At("type", "must be whatsapp, or twilio for SMS")
	case c.Agent == "":
		return fault.At("agent", "is required: give the id of the agent that answers")
	case c.BaseURL != "" && (err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == ""):
		return fault.At("baseUrl", "must be an http or https URL")
	case c.APIVersion != "" && !wellFormedVersion.MatchString(c.APIVersion):
		return fault.At("apiVersion", "must be a Graph API version, such as v26.0")
	case c.From != "" && !wellFormedSender.MatchString(c.From):
		return fault.At("from", `must be a number with its country code and no spaces, in quotes, such as "+15550100"`)
	case c.Template != nil && (c.Template.Name == "" || c.Template.Language == ""):
		return fault.At("template", "needs the name and the language of an approved template, such as {name: follow_up, language: en_US}")
	}
	return c.checkKeysOfType()
}

func (c Config) checkKeysOfType() error {
	for _, key := range []struct {
		name, owner   string
		set, required bool
	}{
		{"phoneNumberId", TypeWhatsApp, c.PhoneNumberID != "", true},
		{"accessToken", TypeWhatsApp, c.AccessToken != "", true},
		{"appSecret", TypeWhatsApp, c.AppSecret != "", true},
		{"verifyToken", TypeWhatsApp, c.VerifyToken != "", true},
		{"apiVersion", TypeWhatsApp, c.APIVersion != "", false},
		{"template", TypeWhatsApp, c.Template != nil, false},
		{"accountSid", TypeTwilio, c.AccountSID != "", true},
		{"authToken", TypeTwilio, c.AuthToken != "", true},
		{"from", TypeTwilio, c.From != "", c.MessagingServiceSID == ""},
		{"messagingServiceSid", TypeTwilio, c.MessagingServiceSID != "", false},
		{"imagesAsLinks", TypeTwilio, c.ImagesAsLinks, false},
	} {
		if key.owner != c.Type && key.set {
			return fault.At(key.name, "is for a %s channel, and this one's type is %s", key.owner, c.Type)
		}
		if key.owner == c.Type && key.required && !key.set {
			return fault.At(key.name, "is required for a %s channel", c.Type)
		}
	}
	return nil
}
