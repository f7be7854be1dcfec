package whatsapp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/turnway/turnway/gateway/channel"
)

// A webhookBody is what Meta posts. Each value and each message is decoded by itself,
// so that one of a new shape does not lose the others. They are all valid JSON, so
// their decoding errors are ignored: a member of an unexpected type just stays empty.
type webhookBody struct {
	Entry []struct {
		Changes []struct {
			Field string
			Value json.RawMessage
		}
	}
}

// A changeValue has the messages and statuses of one number.
type changeValue struct {
	Metadata struct {
		PhoneNumberID string `json:"phone_number_id"`
	}
	Contacts []struct {
		Profile struct{ Name string }
		Phone   string `json:"wa_id"`
		UserID  string `json:"user_id"`
	}
	Messages []json.RawMessage
	Statuses []statusUpdate
}

type statusUpdate struct {
	ID     string
	Status string
	Phone  string `json:"recipient_id"`
	UserID string `json:"recipient_user_id"`
	Errors []struct {
		Code  int
		Title string
	}
}

type userMessage struct {
	ID          string
	Type        string
	Phone       string `json:"from"`
	UserID      string `json:"from_user_id"`
	Timestamp   json.Number
	Context     struct{ ID string }
	Text        struct{ Body string }
	Image       userMedia
	Video       userMedia
	Document    userMedia
	Interactive struct {
		Button tap `json:"button_reply"`
		Row    tap `json:"list_reply"`
	}
	// Button is a tap on a template's button.
	Button struct {
		Payload string
		Text    string
	}
	Location struct {
		Latitude, Longitude json.Number
		Name                string
		Address             string
	}
	Reaction struct {
		MessageID string `json:"message_id"`
		Emoji     string
	}
}

type userMedia struct {
	ID      string
	Caption string
}

type tap struct {
	ID    string
	Title string
}

var statuses = map[string]channel.Status{
	"sent":      channel.Sent,
	"delivered": channel.Delivered,
	"read":      channel.Read,
	"played":    channel.Read,
	"failed":    channel.Failed,
}

func (b webhookBody) batch() channel.Batch {
	var batch channel.Batch
	for _, entry := range b.Entry {
		for _, change := range entry.Changes {
			if change.Field != "messages" {
				continue
			}
			var value changeValue
			_ = json.Unmarshal(change.Value, &value)
			batch.Messages = append(batch.Messages, value.messages()...)
			batch.Reports = append(batch.Reports, value.reports()...)
		}
	}
	return batch
}

func (v changeValue) messages() []channel.Inbound {
	names := map[string]string{}
	for _, contact := range v.Contacts {
		names[contact.Phone] = contact.Profile.Name
		names[contact.UserID] = contact.Profile.Name
	}

	var messages []channel.Inbound
	for _, raw := range v.Messages {
		var message userMessage
		_ = json.Unmarshal(raw, &message)
		sender := cmp.Or(message.UserID, message.Phone)
		if message.ID == "" || sender == "" || !message.saysSomething() {
			continue
		}

		inbound := message.inbound()
		inbound.Name = names[sender]
		inbound.NumberID = v.Metadata.PhoneNumberID
		messages = append(messages, inbound)
	}
	return messages
}

func (v changeValue) reports() []channel.Report {
	var reports []channel.Report
	for _, update := range v.Statuses {
		status, known := statuses[update.Status]
		if !known {
			continue
		}

		delivery := channel.Delivery{Status: status, MessageID: update.ID}
		if len(update.Errors) > 0 {
			delivery.Code = update.Errors[0].Code
			delivery.Reason = update.Errors[0].Title
		}
		reports = append(reports, channel.Report{
			Delivery: delivery,
			To:       addressOf(update.Phone, update.UserID),
			NumberID: v.Metadata.PhoneNumberID,
		})
	}
	return reports
}

// addressOf adds the plus that Meta leaves out of a phone number.
func addressOf(phone, userID string) channel.Address {
	if phone != "" {
		phone = "+" + strings.TrimPrefix(phone, "+")
	}
	return channel.Address{Phone: phone, UserID: userID}
}

// saysSomething is false for the notice of a changed number, and for a reaction that is taken back.
func (m userMessage) saysSomething() bool {
	removesReaction := m.Type == "reaction" && m.Reaction.Emoji == ""
	return m.Type != "system" && !removesReaction
}

func (m userMessage) inbound() channel.Inbound {
	inbound := channel.Inbound{ID: m.ID, From: addressOf(m.Phone, m.UserID), QuotedID: m.Context.ID, Time: m.time()}
	switch m.Type {
	case "text":
		inbound.Text = m.Text.Body
	case "interactive":
		tapped := cmp.Or(m.Interactive.Button, m.Interactive.Row)
		inbound.Tapped = optionOf(tapped.ID)
		inbound.Text = tapped.Title
	case "button":
		inbound.Tapped = optionOf(m.Button.Payload)
		inbound.Text = m.Button.Text
	case "image":
		inbound.Attachments = []channel.Attachment{{Kind: channel.KindImage, ID: m.Image.ID}}
		inbound.Text = m.Image.Caption
	case "location":
		inbound.Text = m.locationText()
	case "reaction":
		inbound.Text = m.Reaction.Emoji
		inbound.QuotedID = m.Reaction.MessageID
	default:
		inbound.Attachments = []channel.Attachment{{Kind: cmp.Or(m.Type, "message")}}
		inbound.Text = m.Video.Caption + m.Document.Caption
	}
	return inbound
}

// time is zero unless the message has a plausible timestamp.
func (m userMessage) time() time.Time {
	seconds, err := m.Timestamp.Int64()
	if err != nil || seconds <= 0 || seconds > time.Now().Unix() {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

func (m userMessage) locationText() string {
	location := m.Location
	place := strings.Trim(location.Name+", "+location.Address, ", ")
	return strings.TrimSpace(fmt.Sprintf("[Location: %s, %s] %s", location.Latitude, location.Longitude, place))
}
