package rest

import (
	"cmp"
	"encoding/json"
	"net/http"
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

// listEvents answers with a page of events or, if the client accepts them, server-sent events.
func (a *API) listEvents(w http.ResponseWriter, r *http.Request, s *visibleSession) error {
	p, err := pageOf(r)
	if err != nil {
		return err
	}
	after, err := eventCursor(r, p)
	if err != nil {
		return err
	}
	after = min(after, s.Seq)

	streamer, canStream := w.(api.Streamer)
	if canStream && strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
		streamer.Stream(func(peer socket.Peer) api.Handler {
			return a.Watch.Events(peer, s.caller, s.Head.Agent, s.Head.Session, after)
		})
		return nil
	}
	return s.replyEvents(w, r, after, p.size)
}

// eventCursor returns the seq after which the request wants events.
func eventCursor(r *http.Request, p page) (int64, error) {
	given := cmp.Or(p.after, r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"), "0")
	after, err := strconv.ParseInt(given, 10, 64)
	switch {
	case err == nil && after >= 0:
		return after, nil
	case p.after != "":
		return 0, errPageToken()
	}
	return 0, fault.At("after", "must be a seq, 0 or more, as must Last-Event-ID")
}

func (s *visibleSession) replyEvents(w http.ResponseWriter, r *http.Request, after int64, pageSize int) error {
	var events []json.RawMessage
	size := 0
	for after < s.Seq && len(events) < pageSize && size < maxEventPageBytes {
		entries, err := s.Read(r.Context(), after, pageSize-len(events))
		if err != nil {
			return err
		}
		for _, e := range entries {
			event := s.View.Encode(e.Event())
			if event != nil {
				events = append(events, event)
				size += len(event)
			}
			after = e.Seq
		}
	}

	if after >= s.Seq {
		return replyList(w, events, "")
	}
	return replyList(w, events, strconv.FormatInt(after, 10))
}

// postedData holds the fields of every type of event that a client may post.
type postedData struct {
	Text     string `json:"text"`
	MID      string `json:"mid"`
	CallID   string `json:"callId"`
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
}

func (a *API) postEvent(w http.ResponseWriter, r *http.Request, s *visibleSession) error {
	var body struct {
		Type string          `json:"type"`
		Data json.RawMessage `json:"data"`
	}
	if err := a.decode(r, &body); err != nil {
		return err
	}

	var post func(*http.Request, *visibleSession, postedData) (turn.Receipt, error)
	switch body.Type {
	case "user_message":
		post = a.postMessage
	case "review_decision":
		post = a.postDecision
	case "cancel":
		post = a.postCancel
	default:
		return fault.At("type", "must be user_message, review_decision or cancel")
	}

	var data postedData
	if len(body.Data) > 0 {
		if err := socket.Decode("data", body.Data, &data); err != nil {
			return err
		}
	}
	receipt, err := post(r, s, data)
	if err != nil {
		return err
	}
	return reply(w, http.StatusAccepted, json.RawMessage(s.View.Encode(receipt.Input.Event())))
}

func (a *API) postMessage(r *http.Request, s *visibleSession, data postedData) (turn.Receipt, error) {
	if err := s.MayWrite(); err != nil {
		return turn.Receipt{}, err
	}
	if strings.TrimSpace(data.Text) == "" {
		return turn.Receipt{}, fault.At("data.text", "a message needs some text")
	}

	message := session.UserMessage{Text: data.Text, MID: data.MID}
	message.Options.TraceParent = telemetry.TraceParent(r.Header.Get("Traceparent"))
	input := turn.Input{Agent: s.agent, Sender: limit.Sender{Key: s.caller.ID}, Message: message}
	return a.Engine.Submit(r.Context(), s.Session, input)
}

func (a *API) postDecision(r *http.Request, s *visibleSession, data postedData) (turn.Receipt, error) {
	if data.CallID == "" {
		return turn.Receipt{}, fault.At("data.callId", "is required")
	}
	decision := session.ReviewDecision{
		CallID:   data.CallID,
		Decision: data.Decision,
		By:       s.caller.User,
		Reason:   data.Reason,
	}
	return a.Engine.Decide(r.Context(), s.Session, decision, turn.Reviewer{Authorize: s.MayDecide})
}

func (a *API) postCancel(r *http.Request, s *visibleSession, data postedData) (turn.Receipt, error) {
	return a.Engine.Cancel(r.Context(), s.Session, data.Reason, s.caller.User)
}
