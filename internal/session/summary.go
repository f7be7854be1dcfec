package session

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// Prefixes of the session ids that Turnway gives out and no caller can claim.
const (
	VisitorPrefix = "visitor:"
	ChannelPrefix = "channel:"
	SandboxPrefix = "sandbox:"
)

// Reserved reports whether id has one of those prefixes.
func Reserved(id string) bool {
	return strings.HasPrefix(id, VisitorPrefix) || strings.HasPrefix(id, ChannelPrefix) || strings.HasPrefix(id, SandboxPrefix)
}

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
		SessionID: s.Head.Session, AgentRID: s.Head.Agent, State: s.Status(), HandledBy: s.HandledBy(),
		Owner: cmp.Or(s.Owner, kindOfOwner), Subject: s.Subject, Seq: s.Seq, Kind: s.Kind, Preview: s.Kind == KindPreview,
		Channel: cmp.Or(s.Origin, "web-chat"), Markings: s.Markings, UserName: excerpt(userName), Excerpt: s.Excerpt, NodeID: s.Flow.Node,
		CreatedAt: s.Head.CreatedAt.Format(timeLayout), UpdatedAt: s.Head.UpdatedAt.Format(timeLayout),
		TakenBy: s.TakenBy, Handoff: s.Handoff, UnknownWrites: s.UnknownWrites,
		NeedsPerson: s.InReview() || s.Handoff != nil || s.UnknownWrites > 0 || s.TakenBy != "" && s.Pending,
	}
}

// OpenReviews returns the reviews that wait for a decision, oldest first and
// without their arguments.
func (s *State) OpenReviews() []ReviewRequest {
	reviews := []ReviewRequest{}
	for _, call := range s.Calls {
		if call.InReview() {
			reviews = append(reviews, ReviewRequest{CallID: call.ID, Tool: call.Tool, OwnerMayConfirm: call.OwnerMayConfirm, ExpiresAt: call.ExpiresAt})
		}
	}
	return reviews
}

// PendingReviews is OpenReviews with the arguments.
func (s *Session) PendingReviews(ctx context.Context) ([]*ReviewRequest, error) {
	reviews := []*ReviewRequest{}
	for _, call := range s.Calls {
		if call.InReview() {
			e, err := s.Entry(ctx, call.Review)
			if err != nil {
				return nil, err
			}
			reviews = append(reviews, e.Payload.(*ReviewRequest))
		}
	}
	return reviews, nil
}

// The content of a very long session is cut to its end.
const (
	maxItems     = 2000
	maxItemBytes = 8 << 20
)

var contentTypes = []string{
	"user_message", "agent_message", "human_message", "tool_call", "tool_result",
	"review_request", "review_decision", "output", "error",
}

// Items returns the session's content: those of its events that are not
// bookkeeping. Events up to the seq `after` were left out.
func (s *Session) Items(ctx context.Context, v View) (items []json.RawMessage, after int64, err error) {
	items = []json.RawMessage{}
	after = s.Seq
	for size := 0; after > 0 && len(items) < maxItems && size < maxItemBytes; {
		events, err := s.store.Log.ReadBack(ctx, s.Head, after+1, min(256, maxItems-len(items)))
		if err != nil {
			_, err = decodeAll(nil, err)
			return nil, 0, err
		}
		for _, e := range events {
			after = e.Seq - 1
			if !slices.Contains(contentTypes, e.Type) {
				continue
			}
			if item := v.Encode(e); item != nil {
				items = append(items, item)
				size = size + len(item)
			}
		}
	}
	slices.Reverse(items)
	return items, after, nil
}
