package channels

import (
	"context"
	"errors"
	"log/slog"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
)

// Contacts gives each sender a contact.
type Contacts interface {
	// ForSender returns the id of the sender's contact, which it makes if there is none.
	ForSender(ctx context.Context, account, channelID, senderID, name, phone string) (string, error)
}

// Images keeps the images that users send.
type Images interface {
	// KeepImage checks and stores an image until its session is erased, and returns its URL.
	KeepImage(ctx context.Context, sessionID int64, content []byte) (string, error)
}

// Options are a Service's parts.
type Options struct {
	Channels      []*Channel
	Engine        *turn.Engine
	Sessions      *session.Store
	Agents        *agent.Registry
	Contacts      Contacts
	Images        Images
	MaxImageBytes int
	Logger        *slog.Logger
}

// A Service serves the webhooks and sends the outbox.
type Service struct {
	Options
	db   *db.DB
	byID map[string]*Channel

	// rowDue signals that a row of the outbox may have come due.
	rowDue chan struct{}
	// receiptSlots bounds the read receipts on their way.
	receiptSlots chan struct{}
}

// New returns a Service that sends nothing until KeepSending.
func New(o Options) *Service {
	s := &Service{
		Options:      o,
		db:           o.Sessions.Log.DB(),
		byID:         map[string]*Channel{},
		rowDue:       make(chan struct{}, 1),
		receiptSlots: make(chan struct{}, maxConcurrentSends),
	}
	for _, c := range o.Channels {
		s.byID[c.ID] = c
	}
	return s
}

var errPanicked = errors.New("the server panicked; its log has the cause")

// catchPanic logs a panic in work and returns errPanicked. What causes one is
// stored or sent again, so it would otherwise stop each node in turn.
func (s *Service) catchPanic(work func() error) (err error) {
	if panicked := fault.CatchPanic(func() { err = work() }); panicked != nil {
		s.Logger.Error("a channel panicked", "error", panicked)
		return errPanicked
	}
	return err
}
