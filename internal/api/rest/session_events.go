package rest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
)

// maxEventPageBytes ends a page of large events early.
const maxEventPageBytes = 4 << 20

func (a *API) listEvents(w http.ResponseWriter, r *http.Request, s *seen) error {
	p, err := pageOf(r)
	if err != nil {
		return err
	}
	after, err := strconv.ParseInt(cmp.Or(p.after, r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil || after < 0 {
		if p.after != "" {
			return errPageToken()
		}
		return fault.At("after", "must be a seq, 0 or more, as must Last-Event-ID")
	}
	after = min(after, s.Seq)
	if streamer, ok := w.(api.Streamer); ok && strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
		streamer.Stream(func(peer socket.Peer) api.Handler {
			return a.Watch.Events(peer, s.caller, s.Head.Agent, s.Head.Session, after)
		})
		return nil
	}
	var events []json.RawMessage
	for size := 0; after < s.Seq && len(events) < p.size && size < maxEventPageBytes; {
		entries, err := s.Read(r.Context(), after, p.size-len(events))
		if err != nil {
			return err
		}
		for _, e := range entries {
			if event := s.View.Encode(e.Event()); event != nil {
				events = append(events, event)
				size = size + len(event)
			}
			after = e.Seq
		}
	}
	if after >= s.Seq {
		return replyList(w, events, "")
	}
	return replyList(w, events, strconv.FormatInt(after, 10))
}

func (a *API) postEvent(w http.ResponseWriter, r *http.Request, s *seen) (err error) {
	var body struct {
		Type string          `json:"type"`
		Data json.RawMessage `json:"data"`
	}
	if err := a.decode(r, &body); err != nil {
		return err
	}
	if !slices.Contains([]string{"user_message", "review_decision", "cancel"}, body.Type) {
		return fault.At("type", "must be user_message, review_decision or cancel")
	}
	var data struct {
		Text     string `json:"text"`
		MID      string `json:"mid"`
		CallID   string `json:"callId"`
		Decision string `json:"decision"`
		Reason   string `json:"reason"`
	}
	if len(body.Data) > 0 {
		if err := socket.Decode("data", body.Data, &data); err != nil {
			return err
		}
	}
	var receipt turn.Receipt
	switch body.Type {
	case "user_message":
		if err = s.MayWrite(); err == nil && strings.TrimSpace(data.Text) == "" {
			err = fault.At("data.text", "a message needs some text")
		}
		if err == nil {
			message := session.UserMessage{Text: data.Text, MID: data.MID}
			message.Options.TraceParent = telemetry.TraceParent(r.Header.Get("Traceparent"))
			receipt, err = a.Engine.Submit(r.Context(), s.Session, turn.Input{Agent: s.agent, Sender: limit.Sender{Key: s.caller.ID}, Message: message})
		}
	case "review_decision":
		if data.CallID == "" {
			return fault.At("data.callId", "is required")
		}
		decision := session.ReviewDecision{CallID: data.CallID, Decision: data.Decision, By: s.caller.User, Reason: data.Reason}
		receipt, err = a.Engine.Decide(r.Context(), s.Session, decision, s.MayDecide)
	case "cancel":
		receipt, err = a.Engine.Cancel(r.Context(), s.Session, data.Reason, s.caller.User)
	}
	if err != nil {
		return err
	}
	return reply(w, http.StatusAccepted, json.RawMessage(s.View.Encode(receipt.Input.Event())))
}
