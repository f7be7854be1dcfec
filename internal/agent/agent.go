// Package agent defines agents, checks their definitions and keeps them.
package agent

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/flow"
)

// What happens to a message that arrives during a turn.
const (
	BusyQueue     = "queue"
	BusyInterrupt = "interrupt"
	BusyReject    = "reject"
)

// An Agent is a definition, as written in the config file or sent to the API.
// One that the Registry hands out is valid, and shared: never change it.
type Agent struct {
	ID      string `json:"id"`
	Name    string `json:"name,omitempty"`
	Account string `json:"account,omitempty"`
	// Owner is a user of the account. With none, the account's admins own it.
	Owner          string   `json:"owner,omitempty"`
	Sharing        Sharing  `json:"sharing,omitzero"`
	Markings       []string `json:"markings,omitempty"`
	Public         bool     `json:"public,omitempty"`
	AllowedOrigins []string `json:"allowedOrigins,omitempty"`
	VisitorSecret  string   `json:"visitorSecret,omitempty"`

	// Remote, if set, answers in place of Model.
	Remote *Remote `json:"remote,omitempty"`

	Model           string   `json:"model,omitempty"` // a role
	Instructions    string   `json:"instructions,omitempty"`
	Greeting        string   `json:"greeting,omitempty"`
	FallbackMessage string   `json:"fallbackMessage,omitempty"`
	ReviewNotice    string   `json:"reviewNotice,omitempty"`
	UIEngine        bool     `json:"uiEngine,omitempty"`
	URLPolicy       string   `json:"urlPolicy,omitempty"` // grounded or any
	AllowedURLs     []string `json:"allowedUrls,omitempty"`
	WhenBusy        string   `json:"whenBusy,omitempty"`
	// Handoff set to false stops request_handoff being offered to the model.
	Handoff *bool `json:"handoff,omitempty"`
	// Channel is the type of channel the agent is meant for: web, whatsapp or sms.
	Channel string `json:"channel,omitempty"`
	// Timezone is the IANA zone in which the model is told the time.
	Timezone string `json:"timezone,omitempty"`
	// ShareConvoData set to false gives the model lightConvoData only through placeholders.
	ShareConvoData *bool `json:"shareConvoData,omitempty"`

	ContextTokens int            `json:"contextTokens,omitempty"` // the history's budget
	MaxSteps      int            `json:"maxSteps,omitempty"`      // model calls in one turn
	DailyTokens   int            `json:"dailyTokens,omitempty"`   // a budget below the server's
	ReviewTimeout jsonx.Duration `json:"reviewTimeout,omitempty"`

	// Knowledge lists files and folders; only the config file may set it.
	Knowledge []string                    `json:"knowledge,omitempty"`
	Tools     []tools.Definition          `json:"tools,omitempty"`
	Objects   map[string][]map[string]any `json:"objects,omitempty"` // collections for object_query
	Nodes     []flow.Node                 `json:"nodes,omitempty"`
	Variables map[string]any              `json:"variables,omitempty"` // defaults
	CRM       CRM                         `json:"crm,omitzero"`
	// Profiles are named overlays, each a part of a definition.
	Profiles map[string]json.RawMessage `json:"profiles,omitempty"`

	// ReadOnly marks an agent of the config file, which the API cannot change.
	ReadOnly bool `json:"-"`
	// FromEnvironment holds the config file's values that a ${VAR} went into.
	// Any part of such a URL may be a secret.
	FromEnvironment map[string]bool `json:"-"`
	// Zone is Timezone, loaded.
	Zone *time.Location `json:"-"`
}

// Sharing lists the users of the account, other than the owner, who may use an
// agent or edit it.
type Sharing struct {
	Viewers []string `json:"viewers,omitempty"`
	Editors []string `json:"editors,omitempty"`
}

func (s Sharing) equal(other Sharing) bool {
	return slices.Equal(s.Viewers, other.Viewers) && slices.Equal(s.Editors, other.Editors)
}
