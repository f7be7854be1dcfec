package crm

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/tools"
)

// The codes that actions add to fault's.
const (
	NotConfigured  fault.Code = "NOT_CONFIGURED"
	EmailFailed    fault.Code = "EMAIL_FAILED"
	OutcomeUnknown fault.Code = "OUTCOME_UNKNOWN"
)

// A request is one call of an action. The action's schema has let through only
// the arguments that it takes.
type request struct {
	AgentID        string         `json:"agent_id"`
	ContactID      string         `json:"contact_id"`
	ConversationID string         `json:"conversation_id"`
	DryRun         bool           `json:"dry_run"`
	Body           string         `json:"body"`
	Currency       string         `json:"currency"`
	Cursor         string         `json:"cursor"`
	Field          string         `json:"field"`
	Fields         map[string]any `json:"fields"`
	From           string         `json:"from"`
	IdempotencyKey string         `json:"idempotency_key"`
	Library        string         `json:"library"`
	Limit          float64        `json:"limit"` // whole, but 5.0 is too
	Message        string         `json:"message"`
	Notes          string         `json:"notes"`
	OpportunityID  string         `json:"opportunity_id"`
	Query          string         `json:"query"`
	Reason         string         `json:"reason"`
	SlotID         string         `json:"slot_id"`
	Stage          string         `json:"stage"`
	Subject        string         `json:"subject"`
	Tag            string         `json:"tag"`
	Tags           []string       `json:"tags"`
	Timezone       string         `json:"timezone"`
	Title          string         `json:"title"`

	given       map[string]any // every argument, for those where absent and empty differ
	native      bool           // from a session, not from MCP
	scope       tools.Scope
	settings    agent.CRM
	agentStored bool // the account has the agent

	// An action sets these beside its output.
	simulated bool
	say       string
	handoff   string
}

func parseRequest(schema, args json.RawMessage) (*request, error) {
	if len(args) == 0 || string(args) == "null" {
		args = []byte("{}")
	}
	if _, err := (tools.Tool{Parameters: schema}).Parse(args); err != nil {
		return nil, fault.New(fault.InvalidRequest, "invalid arguments: %v", err)
	}
	r := &request{}
	if jsonx.Unmarshal(args, r) != nil || jsonx.Unmarshal(args, &r.given) != nil {
		return nil, fault.New(fault.InvalidRequest, "the arguments must be a JSON object")
	}

	// These go into queries as they are, and PostgreSQL refuses a NUL in text.
	for _, name := range []string{"agent_id", "contact_id", "opportunity_id", "slot_id", "cursor", "idempotency_key"} {
		id, _ := r.given[name].(string)
		if strings.ContainsRune(id, 0) {
			return nil, fault.At(name, "may not hold a NUL character")
		}
	}
	return r, nil
}

// Actions lists every action.
func (s *Service) Actions() []Action { return slices.Clone(s.actions) }

// Call runs an action by its MCP name, on an account's real records. The caller
// checks the key's scope, its right to see agent_id, and that conversation_id is a
// live session that it sees; and applies the Result's Say and Handoff to that session.
func (s *Service) Call(ctx context.Context, name, account string, args json.RawMessage) (tools.Result, error) {
	i := slices.IndexFunc(s.actions, func(a Action) bool { return a.Name == name })
	if i < 0 {
		return tools.Result{}, fault.New(fault.NotFound, "there is no action %.80q", name)
	}
	r, err := parseRequest(s.actions[i].Schema, args)
	if err != nil {
		return tools.Result{}, err
	}

	r.scope = tools.Scope{Account: account, AgentID: r.AgentID, SessionID: r.ConversationID, ContactID: r.ContactID}
	if r.AgentID != "" {
		if err := s.loadSettings(ctx, r); err != nil {
			return tools.Result{}, err
		}
	}
	return s.perform(ctx, s.actions[i], r)
}

func (s *Service) loadSettings(ctx context.Context, r *request) error {
	a, err := s.Agents.Get(ctx, r.scope.AgentID)
	if err != nil {
		return err
	}
	if accountOf(a.Account) != r.scope.Account {
		return agent.ErrNotFound(r.scope.AgentID)
	}
	r.settings = a.CRM
	r.agentStored = true
	return nil
}

func (s *Service) perform(ctx context.Context, a Action, r *request) (tools.Result, error) {
	output, err := a.run(s, ctx, r)
	if err != nil {
		return tools.Result{}, err
	}

	dryWrite := r.DryRun && a.Write
	result := tools.Result{Status: tools.StatusOK, Output: jsonx.Must(output), Simulated: r.simulated || dryWrite}
	if result.Simulated { // every output is an object with members
		result.Output = append([]byte(`{"simulated":true,`), result.Output[1:]...)
	}
	if !r.DryRun {
		result.Say = r.say
		result.Handoff = r.handoff
	}
	return result, nil
}
