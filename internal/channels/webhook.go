package channels

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/base/fault"
)

// maxConcurrentPeers is how many of a batch's senders are stored at once, to share commits.
const maxConcurrentPeers = 32

// ServeHTTP serves every path under Path.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	err := s.catchPanic(func() error { return s.serve(w, r) })
	if err == nil {
		return
	}
	answer := faultOf(err)
	if answer.Code.HTTPStatus() >= http.StatusInternalServerError {
		s.Logger.Error("a webhook was not stored", "path", r.URL.Path, "error", err)
	}
	answer.Write(w)
}

func faultOf(err error) *fault.Error {
	refusal, ok := errors.AsType[*channel.WebhookError](err)
	switch {
	case !ok:
		return fault.From(err)
	case refusal.Forbidden:
		return fault.New(fault.Forbidden, "%s", refusal.Reason)
	}
	return fault.New(fault.InvalidRequest, "%s", refusal.Reason)
}

func (s *Service) serve(w http.ResponseWriter, r *http.Request) error {
	c := s.byID[strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, Path), "/")]
	if c == nil {
		return fault.New(fault.NotFound, "no channel has this id; see `channels` in the config file")
	}
	if challenger, ok := c.adapter.(channel.Challenger); ok && r.Method == http.MethodGet {
		return answerChallenge(w, r, challenger)
	}
	if r.Method != http.MethodPost {
		return fault.New(fault.InvalidRequest, "this webhook takes POST, not %.20s", r.Method)
	}

	body, err := io.ReadAll(r.Body) // the gateway has bounded it
	if err != nil {
		return fault.New(fault.InvalidRequest, "the body cannot be read: %v", err)
	}
	batch, err := c.adapter.Receive(r.Context(), channel.Webhook{Request: r, Body: body})
	if err != nil {
		return err
	}
	if err := s.store(context.WithoutCancel(r.Context()), c, batch); err != nil {
		return err
	}

	if len(batch.Response) > 0 {
		w.Header().Set("Content-Type", cmp.Or(batch.ResponseType, plainText))
	}
	w.WriteHeader(http.StatusOK)
	_, _ = w.Write(batch.Response) // a client that has left needs no answer
	return nil
}

const plainText = "text/plain; charset=utf-8"

func answerChallenge(w http.ResponseWriter, r *http.Request, challenger channel.Challenger) error {
	answer, err := challenger.Challenge(r.Context(), channel.Webhook{Request: r})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", plainText)
	_, _ = io.WriteString(w, answer) // a client that has left needs no answer
	return nil
}

// A peerBatch is the part of a batch that is about one user.
type peerBatch struct {
	reports  []channel.Report
	messages []channel.Inbound
}

// store takes each user's part of a batch in order. After an error the service may send
// it all again, and what was stored is recognized.
func (s *Service) store(ctx context.Context, via *Channel, batch channel.Batch) error {
	peers, incomplete := splitByPeer(batch)
	var group errgroup.Group
	group.SetLimit(maxConcurrentPeers)
	for _, peer := range peers {
		group.Go(func() error {
			return s.catchPanic(func() error { return s.storePeer(ctx, via, peer) })
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	if incomplete > 0 {
		s.Logger.Warn("messages without an id or a sender were dropped", "channel", via.ID, "count", incomplete)
		return fault.New(fault.InvalidRequest, "a message needs an id and a sender")
	}
	return nil
}

// splitByPeer leaves out, and counts, the messages that cannot be stored.
func splitByPeer(batch channel.Batch) (peers map[string]*peerBatch, incomplete int) {
	peers = map[string]*peerBatch{}
	peerAt := func(address channel.Address) *peerBatch {
		key := cmp.Or(address.UserID, address.Phone)
		if peers[key] == nil {
			peers[key] = &peerBatch{}
		}
		return peers[key]
	}

	for _, report := range batch.Reports {
		peer := peerAt(report.To)
		peer.reports = append(peer.reports, report)
	}
	now := time.Now()
	for _, message := range batch.Messages {
		if message.ID == "" || message.From == (channel.Address{}) {
			incomplete++
			continue
		}
		if message.Time.IsZero() || message.Time.After(now) {
			message.Time = now
		}
		peer := peerAt(message.From)
		peer.messages = append(peer.messages, message)
	}
	return peers, incomplete
}

func (s *Service) storePeer(ctx context.Context, via *Channel, peer *peerBatch) error {
	for _, report := range peer.reports {
		if c := s.channelOf(via, report.NumberID); c != nil {
			if err := s.takeReport(ctx, c, report); err != nil {
				return err
			}
		}
	}

	slices.SortStableFunc(peer.messages, func(a, b channel.Inbound) int { return a.Time.Compare(b.Time) })
	for _, message := range peer.messages {
		if c := s.channelOf(via, message.NumberID); c != nil {
			if err := s.receive(ctx, c, message); err != nil {
				return err
			}
		}
	}
	return nil
}

// channelOf finds a number's channel among those that share via's webhook. If there is
// none, it logs that and returns nil.
func (s *Service) channelOf(via *Channel, numberID string) *Channel {
	own := via.traits.Number
	if numberID == "" || numberID == own.ID {
		return via
	}
	for _, c := range s.Channels {
		number := c.traits.Number
		sharesWebhook := c.Type == via.Type && own.Group != "" && number.Group == own.Group
		if sharesWebhook && number.ID == numberID {
			return c
		}
	}
	s.Logger.Warn("a webhook is for a number that no channel has", "channel", via.ID, cmp.Or(own.ConfigKey, "number"), numberID)
	return nil
}
