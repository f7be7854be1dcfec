package termchat

import (
	"errors"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/uiengine"
)

// A request is the first frame sent to /interact.
type request struct {
	AgentID string      `json:"agentId"`
	ConvoID string      `json:"convoId"`
	Prompt  string      `json:"prompt,omitempty"`
	Literal bool        `json:"literal,omitempty"`
	Form    *submission `json:"formSubmissionMetadata,omitempty"`
	Action  struct {
		MID string `json:"mid,omitempty"`
	} `json:"actionMetadata,omitzero"`
	Convo struct {
		Origin string `json:"origin,omitempty"`
	} `json:"lightConvoData,omitzero"`

	showHistory bool // not sent: it says to print the earlier turns
}

type submission struct {
	MID    string         `json:"mid"`
	Values map[string]any `json:"values"`
}

// A subscription is the first frame sent to /watch.
type subscription struct {
	Type      string `json:"type"`
	AgentID   string `json:"agentId"`
	SessionID string `json:"sessionId"`
	After     int64  `json:"after"`
}

// A frame is any frame of either socket, or with failure set, the socket's end.
type frame struct {
	Type     string               `json:"type"`
	Turns    []uiengine.TurnProps `json:"turns"`
	Chunk    string               `json:"chunk"`
	UIEngine bool                 `json:"ui_engine"`
	TurnID   string               `json:"turnId"`
	Error    *fault.Error         `json:"error"`
	Action   struct {
		Type string `json:"type"`
	} `json:"action"`
	Metadata struct {
		Seq       int64  `json:"seq"`
		State     string `json:"state"`
		HandledBy string `json:"handledBy"`
	} `json:"metadata"`
	Event struct {
		Seq  int64  `json:"seq"`
		Type string `json:"type"`
		Data struct {
			TurnID  string              `json:"turnId"`
			Message string              `json:"message"`
			Turn    *uiengine.TurnProps `json:"turn"`
		} `json:"data"`
	} `json:"event"`

	raw     []byte
	failure error
}

// errMalformed ends a chat with something that does not speak the protocol.
var errMalformed = errors.New("the server sent a frame that this client cannot read; is it a newer Turnway, or another service?")
