package agent

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// CRM holds what an agent's native actions need to know about it.
type CRM struct {
	// TransferTo is the sector or user who gets the chats that it transfers.
	TransferTo string `json:"transferTo,omitempty"`
	// BookWith is the sector or seller whose time it offers; absent, all sellers'.
	BookWith       string         `json:"bookWith,omitempty"`
	MeetingLength  jsonx.Duration `json:"meetingLength,omitempty"`
	SchedulingLink string         `json:"schedulingLink,omitempty"`
}

func (c CRM) validate() error {
	length := time.Duration(c.MeetingLength)
	validLength := length >= 5*time.Minute && length <= 8*time.Hour && length%time.Minute == 0
	if length != 0 && !validLength {
		return fault.At("crm.meetingLength", "give whole minutes, from 5m to 8h")
	}
	if c.SchedulingLink != "" && !isSchedulingLink(c.SchedulingLink) {
		return fault.At("crm.schedulingLink", "must be an http or https URL with no spaces, such as https://cal.example/sales")
	}
	return cmp.Or(
		keys.CheckName("crm.transferTo", cmp.Or(c.TransferTo, "none")),
		keys.CheckName("crm.bookWith", cmp.Or(c.BookWith, "none")),
	)
}

func isSchedulingLink(link string) bool {
	if len(link) > 2000 || strings.ContainsAny(link, " <>") {
		return false
	}
	u, err := url.Parse(link)
	return err == nil && Origin(link) != "" && u.User == nil
}
