package session

import (
	"cmp"
	"strings"
)

// A Summary is a session as lists show it.
type Summary struct {
	SessionID string `json:"sessionId"`
	AgentRID  string `json:"agentRid"`
	State     string `json:"state"`
	HandledBy string `json:"handledBy"`
	// Owner is a user, or else "visitor" or "channel".
	Owner     string   `json:"owner"`
	Subject   string   `json:"subject,omitempty"`
	Seq       int64    `json:"seq"`
	Kind      string   `json:"kind"`
	Preview   bool     `json:"preview"`
	Channel   string   `json:"channel"`
	Markings  []string `json:"markings,omitempty"`
	UserName  string   `json:"userName,omitempty"`
	Excerpt   string   `json:"excerpt,omitempty"`
	NodeID    string   `json:"nodeId,omitempty"`
	CreatedAt string   `json:"createdAt"`
	UpdatedAt string   `json:"updatedAt"`

	TakenBy       string            `json:"takenBy,omitempty"`
	Handoff       *HandoffRequested `json:"handoff,omitempty"`
	UnknownWrites int               `json:"unknownWrites,omitempty"`
	// NeedsPerson is set while a review, a handoff, a write of unknown outcome or a
	// message to the person who took over is waiting.
	NeedsPerson bool `json:"needsPerson"`
}

// Summary describes the session to a user.
func (s *Session) Summary() Summary {
	userName, _ := s.Inputs["userName"].(string)
	kindOfOwner, _, _ := strings.Cut(s.Head.Session, ":")
	return Summary{
		SessionID:     s.Head.Session,
		AgentRID:      s.Head.Agent,
		State:         s.Status(),
		HandledBy:     s.HandledBy(),
		Owner:         cmp.Or(s.Owner, kindOfOwner),
		Subject:       s.Subject,
		Seq:           s.Seq,
		Kind:          s.Kind,
		Preview:       s.Kind == KindPreview,
		Channel:       cmp.Or(s.Origin, "web-chat"),
		Markings:      s.Markings,
		UserName:      excerpt(userName),
		Excerpt:       s.Excerpt,
		NodeID:        s.Flow.Node,
		CreatedAt:     s.Head.CreatedAt.Format(timeLayout),
		UpdatedAt:     s.Head.UpdatedAt.Format(timeLayout),
		TakenBy:       s.TakenBy,
		Handoff:       s.Handoff,
		UnknownWrites: s.UnknownWrites,
		NeedsPerson:   s.needsPerson(),
	}
}

func (s *State) needsPerson() bool {
	messageWaits := s.TakenBy != "" && s.Pending
	return s.InReview() || s.Handoff != nil || s.UnknownWrites > 0 || messageWaits
}
