package crm

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/turnway/turnway/internal/access/keys"
)

// An Action is one row of the table that MCP, agents' tools and flows share.
type Action struct {
	// Name is its name over MCP.
	Name string
	// Native is its name in an agent, if it has one.
	Native      string
	Description string
	// Schema describes its arguments over MCP.
	Schema json.RawMessage
	// NativeSchema leaves out the ids, which come from the session.
	NativeSchema json.RawMessage
	Write        bool
	// Speaks means that it writes in the conversation.
	Speaks bool
	// Scope and Admin are what a key needs to call it over MCP.
	Scope string
	Admin bool

	ids    []param // over MCP only, and they override params
	params []param
	run    func(*Service, context.Context, *request) (any, error)
}

var (
	agentID        = required(textParam("agent_id", maxLine, "The agent's id."))
	contactID      = required(textParam("contact_id", maxLine, "The contact's id."))
	conversationID = required(textParam("conversation_id", 1024, "The id of one of the agent's sessions."))
	dryRun         = param{name: "dry_run", schema: &property{
		Type:        "boolean",
		Description: "Check a write and return its result, but change nothing. A read just runs.",
	}}

	tagsParam = param{name: "tags", schema: &property{
		Type:     "array",
		Items:    &property{Type: "string", MaxLength: maxLabel},
		MaxItems: maxTags,
	}}
	fieldParam = textParam("field", maxLabel, "One of name, company, email, phone and source, or the name of a custom field.")
	valueParam = param{name: "value", schema: &property{
		Description: "The field's value; null clears it.",
		AnyOf:       []*property{{Type: "string", MaxLength: maxValue}, {Type: "number"}, {Type: "boolean"}, {Type: "null"}},
	}}
	contactParams = []param{
		textParam("name", maxLine, ""),
		textParam("company", maxLine, ""),
		textParam("email", maxLine, ""),
		textParam("phone", maxLine, ""),
		{name: "fields", schema: &property{Type: "object", Description: "Custom fields, by name.", Members: valueParam.schema}},
	}
)

func buildActions(stages []string) []Action {
	all := actionTable(textParam("stage", maxLabel, "One of: "+strings.Join(stages, ", ")+"."))
	for i := range all {
		a := &all[i]
		a.Schema = schemaOf(a.ids, a.params, []param{dryRun})
		if a.Native != "" {
			a.NativeSchema = schemaOf(a.params)
		}
		if a.Scope == "" {
			a.Scope = keys.ScopeTools
			a.Admin = true
		}
	}
	return all
}

func actionTable(stage param) []Action {
	return []Action{{
		Name:        "knowledge_search",
		Native:      "knowledge_search",
		Scope:       keys.ScopeKnowledge,
		run:         (*Service).searchKnowledge,
		Description: "Search the agent's knowledge libraries, and return the passages that fit best.",
		ids:         []param{agentID},
		params: []param{
			required(textParam("query", maxValue, "What to look for.")),
			textParam("library", maxLabel, "Search only this library: faqs, objections, documents or cases."),
			limitParam(maxPassages, "At most this many passages; 5 if absent."),
		},
	}, {
		Name:        "agent_register_lead_source",
		Native:      "register_lead_source",
		Write:       true,
		run:         (*Service).registerLeadSource,
		Description: "Record where the contact came from, and the advertisement that brought them.",
		ids:         []param{contactID},
		params: []param{
			required(textParam("source", maxLine, "Such as instagram, referral or search.")),
			textParam("campaign", maxLine, ""),
			textParam("adset", maxLine, ""),
			textParam("creative", maxLine, ""),
		},
	}, {
		Name:        "agent_send_email",
		Native:      "send_email",
		Write:       true,
		run:         (*Service).sendEmail,
		Description: "Send an email to the address in the contact's email field.",
		ids:         []param{contactID},
		params:      []param{required(textParam("subject", maxLine, "")), required(textParam("body", 50_000, "Plain text."))},
	}, {
		Name:        "agent_transfer_to_human",
		Native:      "transfer_to_human",
		Write:       true,
		Scope:       keys.ScopeConversations,
		run:         (*Service).transferToHuman,
		Description: "Transfer the conversation to the agent's sector or user.",
		ids:         []param{agentID, conversationID},
		params:      []param{textParam("reason", maxValue, "Why, for the person who takes over.")},
	}, {
		Name:        "agent_schedule_meeting",
		Native:      "schedule_meeting",
		Write:       true,
		Speaks:      true,
		run:         (*Service).scheduleMeeting,
		Description: "Send the agent's scheduling link in the conversation, for the contact to pick a time.",
		ids:         []param{agentID, conversationID},
		params:      []param{textParam("message", maxValue, "The words before the link, in the conversation's language.")},
	}, {
		Name:        "agent_check_availability",
		Native:      "check_availability",
		run:         (*Service).checkAvailability,
		Description: "List free meeting times of the seller that the agent would book with. Each is held for 10 minutes.",
		ids: []param{
			agentID,
			textParam("conversation_id", 1024, "Keeps the chosen seller for this session of the agent."),
			textParam("idempotency_key", maxLine, "While its slots are held, the same key returns the same slots."),
		},
		params: []param{
			textParam("timezone", maxLabel, "The IANA time zone to answer in, such as America/New_York; the seller's if absent."),
			textParam("from", maxLabel, "The first date to look at, as YYYY-MM-DD."),
			limitParam(maxSlots, "At most this many times; 5 if absent."),
		},
	}, {
		Name:        "agent_book_meeting",
		Native:      "book_meeting",
		Write:       true,
		run:         (*Service).bookMeeting,
		Description: "Book a time that a check of availability offered.",
		ids:         []param{agentID, contactID},
		params: []param{
			required(textParam("slot_id", maxLine, "As it was offered.")),
			textParam("title", maxLine, ""),
			textParam("notes", maxValue, "For the seller."),
		},
	}, {
		Name:        "contacts_add_tags",
		Native:      "add_tag",
		Write:       true,
		run:         (*Service).addTags,
		Description: "Add tags to the contact.",
		ids:         []param{contactID},
		params:      []param{required(tagsParam)},
	}, {
		Name:        "contacts_remove_tags",
		Native:      "remove_tag",
		Write:       true,
		run:         (*Service).removeTags,
		Description: "Remove tags from the contact.",
		ids:         []param{contactID},
		params:      []param{required(tagsParam)},
	}, {
		Name:        "opportunities_move_stage",
		Native:      "move_stage",
		Write:       true,
		run:         (*Service).moveStage,
		Description: "Move one of the contact's opportunities to another stage.",
		ids:         []param{textParam("contact_id", maxLine, "Needed if there is no opportunity_id.")},
		params:      []param{required(stage), textParam("opportunity_id", maxLine, "The contact's newest if absent.")},
	}, {
		Name:        "opportunities_create",
		Native:      "create_opportunity",
		Write:       true,
		run:         (*Service).createOpportunity,
		Description: "Open a sales opportunity for the contact, in the first stage unless another is given.",
		ids:         []param{contactID},
		params: []param{
			textParam("title", maxLine, ""),
			stage,
			{name: "value", schema: &property{Type: "number", Minimum: new(0), Description: "What it is worth."}},
			{name: "currency", schema: &property{Type: "string", Pattern: "^[A-Za-z]{3}$", Description: "Such as EUR."}},
		},
	}, {
		Name:        "contacts_update",
		Native:      "set_contact_field",
		Write:       true,
		run:         (*Service).updateContact,
		Description: "Save a detail about the contact.",
		ids:         append([]param{contactID, fieldParam, valueParam}, contactParams...),
		params:      []param{required(fieldParam), required(valueParam)},
	}, {
		Name:        "contacts_get",
		Native:      "lookup_contact_field",
		run:         (*Service).getContact,
		Description: "Read one field of the contact or, with no field, the whole contact with its opportunities and meetings.",
		ids:         []param{contactID},
		params:      []param{fieldParam},
	}, {
		Name:        "contacts_create",
		Write:       true,
		run:         (*Service).createContact,
		Description: "Create a contact.",
		params:      append([]param{tagsParam}, contactParams...),
	}, {
		Name:        "contacts_list",
		run:         (*Service).listContacts,
		Description: "List the account's contacts, oldest first.",
		params: []param{
			textParam("query", maxLine, "A part of the name, company, email or phone, in any case."),
			textParam("tag", maxLabel, "Only contacts with this tag."),
			textParam("cursor", maxLine, "The next_cursor of the page before."),
			limitParam(200, "At most this many contacts; 50 if absent."),
		},
	}}
}
