package rest

import (
	"cmp"
	"net/http"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
)

type reasonBody struct {
	Reason string `json:"reason"`
}

func replySummary(w http.ResponseWriter, s *session.Session, err error) error {
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, s.Summary())
}

func (a *API) cancel(w http.ResponseWriter, r *http.Request, s *visibleSession) error {
	var body reasonBody
	if err := a.decode(r, &body); err != nil {
		return err
	}
	receipt, err := a.Engine.Cancel(r.Context(), s.Session, body.Reason, s.caller.User)
	return replySummary(w, receipt.Session, err)
}

func (a *API) decideReview(decision string) sessionHandler {
	return func(w http.ResponseWriter, r *http.Request, s *visibleSession) error {
		var body reasonBody
		if err := a.decode(r, &body); err != nil {
			return err
		}
		d := session.ReviewDecision{
			CallID:   r.PathValue("callId"),
			Decision: decision,
			By:       s.caller.User,
			Reason:   body.Reason,
		}
		receipt, err := a.Engine.Decide(r.Context(), s.Session, d, turn.Reviewer{Authorize: s.MayDecide})
		return replySummary(w, receipt.Session, err)
	}
}

func (a *API) takeover(w http.ResponseWriter, r *http.Request, s *visibleSession) error {
	if err := s.MayEdit(); err != nil {
		return err
	}
	changed, err := a.Engine.Takeover(r.Context(), s.Session, s.caller.User)
	return replySummary(w, changed, err)
}

func (a *API) handback(w http.ResponseWriter, r *http.Request, s *visibleSession) error {
	if err := s.MayEdit(); err != nil {
		return err
	}
	changed, err := a.Engine.Handback(r.Context(), s.Session, s.caller.User)
	return replySummary(w, changed, err)
}

func (a *API) replyAsPerson(w http.ResponseWriter, r *http.Request, s *visibleSession) error {
	var body struct {
		Text string `json:"text"`
		MID  string `json:"mid"`
	}
	if err := cmp.Or(s.MayEdit(), a.decode(r, &body)); err != nil {
		return err
	}
	changed, err := a.Engine.Reply(r.Context(), s.Session, body.Text, body.MID, s.caller.User)
	return replySummary(w, changed, err)
}
