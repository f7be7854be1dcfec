// Package channels answers WhatsApp and SMS.
//
// A webhook's message is in the log before the service is answered. What goes
// out is put in an outbox by the commit that logs it, and any node sends it, in
// order for each recipient. A message that may have left is never sent again.
package channels

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/api/upload"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/store/db"
	"github.com/turnway/turnway/internal/tools/crm"
	"github.com/turnway/turnway/internal/turn"
)

// Path and a channel's id make its webhook's path.
const Path = "/channels/"

// Options are a Service's parts.
type Options struct {
	// Channels are valid.
	Channels []Config
	// PublicURL is the server as the services see it, or "" if it was not set.
	PublicURL string
	Engine    *turn.Engine
	Sessions  *session.Store
	Agents    *agent.Registry
	CRM       *crm.Service
	Uploads   *upload.Service
	Logger    *slog.Logger
}

// A Service serves the webhooks and sends the outbox.
type Service struct {
	Options
	db       *db.DB
	channels map[string]*channel

	// ready signals that a row of the outbox may have come due.
	ready chan struct{}
	// receipts bounds the read receipts on their way.
	receipts chan struct{}
}

type channel struct {
	Config
	carrier
}

// A carrier speaks one service's protocol.
type carrier interface {
	// read checks a webhook's signature, and then returns what it holds.
	read(r *http.Request, body []byte) ([]update, error)
	// acknowledge answers a webhook whose updates are stored.
	acknowledge(w http.ResponseWriter)
	send(ctx context.Context, to address, m render.Message) outcome
	download(ctx context.Context, media string) ([]byte, error)
}

// An address has a phone number in E.164, a WhatsApp user id, or both.
type address struct{ phone, userID string }

// An update is a message or a status.
type update struct {
	// number is the WhatsApp number's id, since an app's numbers share a webhook.
	number  string
	peer    address
	message *inbound
	// status lacks Of, Part and Parts.
	status *session.Delivery
}

type inbound struct {
	id, name, text string
	at             time.Time
	// tapped is the id of the option whose title is in text.
	tapped string
	// quoted is the id of the message that this one replies to.
	quoted string
	images []string
	// unreadable names the kind of something that came and cannot be read.
	unreadable string
	// keyword is set where the service has itself answered one.
	keyword render.Keyword
}

// New returns a Service that sends nothing until KeepSending.
func New(o Options) *Service {
	s := &Service{
		Options: o, db: o.Sessions.Log.DB(), channels: map[string]*channel{},
		ready: make(chan struct{}, 1), receipts: make(chan struct{}, maxSenders),
	}
	for _, config := range o.Channels {
		c := &channel{Config: config.withDefaults()}
		c.carrier = (whatsApp{c.Config})
		if c.Type == TypeTwilio {
			c.carrier = twilio{c.Config, o.PublicURL}
		}
		s.channels[c.ID] = c
	}
	return s
}

func (c *channel) sessionOf(sender string) string { return session.ChannelPrefix + c.ID + ":" + sender }

func parseSession(name string) (channelID, sender string) {
	channelID, sender, _ = strings.Cut(strings.TrimPrefix(name, session.ChannelPrefix), ":")
	return channelID, sender
}

// The session inputs that hold a sender's address. Only a webhook sets them.
const (
	phoneInput  = "userPhone"
	userIDInput = "whatsappUserId"
)

func addressOf(s *session.Session) (to address) {
	to.phone, _ = s.Inputs[phoneInput].(string)
	to.userID, _ = s.Inputs[userIDInput].(string)
	return to
}
