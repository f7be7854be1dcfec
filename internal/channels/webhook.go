package channels

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/turnway/turnway/internal/base/fault"
)

// maxPeers is how many of a batch's senders are stored at once, to share commits.
const maxPeers = 32

// ServeHTTP serves every path under Path.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	err := s.serve(w, r)
	if err == nil {
		return
	}
	e := fault.From(err)
	if e.Code.HTTPStatus() >= http.StatusInternalServerError {
		s.Logger.Error("a webhook was not stored", "path", r.URL.Path, "error", err)
	}
	e.Write(w)
}

func (s *Service) serve(w http.ResponseWriter, r *http.Request) error {
	c := s.channels[strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, Path), "/")]
	if c == nil {
		return fault.New(fault.NotFound, "no channel has this id; see `channels` in the config file")
	}
	if wa, ok := c.carrier.(whatsApp); ok && r.Method == http.MethodGet {
		return wa.challenge(w, r)
	}
	if r.Method != http.MethodPost {
		return fault.New(fault.InvalidRequest, "this webhook takes POST, not %.20s", r.Method)
	}
	body, err := io.ReadAll(r.Body) // the gateway has bounded it
	if err != nil {
		return fault.New(fault.InvalidRequest, "the body cannot be read: %v", err)
	}
	updates, err := c.read(r, body)
	if err == nil {
		err = s.store(context.WithoutCancel(r.Context()), c, updates)
	}
	if err == nil {
		c.acknowledge(w)
	}
	return err
}

// store takes each peer's updates in order. After an error the service may send
// them all again, and those that were stored are known.
func (s *Service) store(ctx context.Context, via *channel, updates []update) error {
	byPeer := map[string][]update{}
	for _, u := range updates {
		peer := cmp.Or(u.peer.userID, u.peer.phone)
		byPeer[peer] = append(byPeer[peer], u)
	}
	var group errgroup.Group
	group.SetLimit(maxPeers)
	for _, updates := range byPeer {
		group.Go(func() error {
			return s.contain(func() error { return s.storeInOrder(ctx, via, updates) })
		})
	}
	return group.Wait()
}

func (s *Service) storeInOrder(ctx context.Context, via *channel, updates []update) (err error) {
	for i := 0; i < len(updates) && err == nil; i++ {
		switch u, c := updates[i], s.channelOf(via, updates[i].number); {
		case c == nil:
			s.Logger.Warn("a webhook is for a WhatsApp number that no channel has", "channel", via.ID, "phoneNumberId", u.number)
		case u.message != nil:
			err = s.receive(ctx, c, u.peer, u.message)
		default:
			err = s.takeStatus(ctx, c, u.peer, *u.status)
		}
	}
	return err
}

// channelOf finds a number's channel among those of the app that signed the webhook.
func (s *Service) channelOf(via *channel, number string) *channel {
	if number == "" || number == via.PhoneNumberID {
		return via
	}
	for _, c := range s.channels {
		if c.PhoneNumberID == number && c.AppSecret == via.AppSecret {
			return c
		}
	}
	return nil
}
