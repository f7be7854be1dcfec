package channels

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/channels/render"
)

// A Config is one entry of the config file's `channels`.
type Config struct {
	ID string `json:"id"`
	// Type names a Factory.
	Type  string `json:"type"`
	Agent string `json:"agent"`
	// BurstWindow is how long a turn waits for the sender's next message.
	BurstWindow *jsonx.Duration `json:"burstWindow"`
	// OrderWait is how long a message waits for the one before it to be delivered.
	OrderWait *jsonx.Duration `json:"orderWait"`
	Texts     Texts           `json:"texts"`
	// Rest holds the type's own keys.
	Rest strictjson.Rest `json:"-"`
}

// Texts are the automatic answers, in Markdown.
type Texts struct {
	Help        string `json:"help"`
	Unsupported string `json:"unsupported"`
	Stopped     string `json:"stopped"`
	Started     string `json:"started"`
}

func (c Config) withDefaults() Config {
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

// Factories holds the types that a channel may have.
type Factories map[string]channel.Factory

// Open checks configs and makes their channels, with no connection yet. The path of an error
// starts at "channels". It cannot check that an agent exists, as the API may make it later.
func (f Factories) Open(configs []Config, publicURL string) (opened []*Channel, err error) {
	for i, config := range configs {
		c, err := f.open(config, publicURL)
		if err == nil {
			err = c.checkUnique(opened)
		}
		if err != nil {
			return nil, strictjson.Under(fmt.Sprintf("channels[%d]", i), err)
		}
		opened = append(opened, c)
	}
	return opened, nil
}

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

func (f Factories) open(config Config, publicURL string) (*Channel, error) {
	factory := f[config.Type]
	switch {
	case !validID.MatchString(config.ID):
		return nil, fault.At("id", "must be 1 to 64 letters, digits, - or _, as it ends the webhook's URL")
	case factory == nil:
		types := strings.Join(slices.Sorted(maps.Keys(f)), ", ")
		return nil, fault.At("type", "must be one of %s; for SMS use twilio", types)
	case config.Agent == "":
		return nil, fault.At("agent", "is required: give the id of the agent that answers")
	}

	entry := channel.Config{ID: config.ID, PublicURL: publicURL}
	if publicURL != "" {
		entry.WebhookURL = publicURL + Path + config.ID
	}
	var adapter channel.Channel
	err := config.Rest.Use(func(decode func(into any) error) (err error) {
		entry.Decode = decode
		adapter, err = factory(entry)
		return err
	})
	if bad, ok := errors.AsType[*channel.ConfigError](err); ok {
		return nil, fault.At(bad.Key, "%s", bad.Reason)
	}
	if err != nil {
		return nil, err
	}
	if adapter == nil {
		return nil, fault.At("type", "the factory of %s returned no Channel", config.Type)
	}

	traits := render.TraitsOf(config.Type, adapter)
	return &Channel{
		Config:  config.withDefaults(),
		Target:  render.NewTarget(adapter, traits),
		adapter: adapter,
		traits:  traits,
	}, nil
}

func (c *Channel) checkUnique(earlier []*Channel) error {
	number := c.traits.Number
	for i, other := range earlier {
		if other.ID == c.ID {
			return fault.At("id", "%s is also the id of channels[%d]", c.ID, i)
		}
		if other.Type == c.Type && number.ID != "" && other.traits.Number.ID == number.ID {
			return fault.At(cmp.Or(number.ConfigKey, "id"), "is also that of channels[%d]; a number has one agent", i)
		}
	}
	return nil
}
