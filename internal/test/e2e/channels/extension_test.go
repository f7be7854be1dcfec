package channels

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/turnway/turnway/gateway"
	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// A bareChannel has only the two methods that every channel needs. Its webhook's body is a Batch.
type bareChannel struct {
	mu   sync.Mutex
	sent []string
	// outcomes are played one for each Send. After them, every message is accepted.
	outcomes []func() (channel.Delivery, error)
}

func (*bareChannel) Receive(_ context.Context, webhook channel.Webhook) (batch channel.Batch, err error) {
	if string(webhook.Body) == "panic" {
		panic("a bug in Receive")
	}
	return batch, json.Unmarshal(webhook.Body, &batch)
}

func (c *bareChannel) Send(_ context.Context, out channel.Outbound) (channel.Delivery, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent = append(c.sent, out.Message.Text)
	if len(c.outcomes) == 0 {
		return channel.Delivery{}, nil
	}
	outcome := c.outcomes[0]
	c.outcomes = c.outcomes[1:]
	return outcome()
}

func (c *bareChannel) texts() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.sent)
}

// extended is a shop whose only channel is an extension.
type extended struct {
	*shop
	channel *bareChannel
}

func extend(t *testing.T, outcomes ...func() (channel.Delivery, error)) extended {
	t.Parallel()
	bare := &bareChannel{outcomes: outcomes}
	s := newShop(t)
	s.setup.Config["agents"] = []gt.Object{{"id": "shop", "owner": "ana", "uiEngine": true}}
	s.setup.Config["channels"] = []gt.Object{{"id": "own", "type": "bare", "agent": "shop", "burstWindow": "0s", "orderWait": "0s"}}
	s.setup.Extensions = &gateway.Extensions{
		Channels: map[string]channel.Factory{"bare": func(channel.Config) (channel.Channel, error) { return bare, nil }},
	}
	return extended{shop: s.start(), channel: bare}
}

func (e extended) post(body string) int {
	response, err := gt.Fetch(http.MethodPost, e.node.URL+"/channels/own", nil, body)
	if err != nil {
		e.Fatal(err)
	}
	return response.Status
}

func (e extended) write(messages ...channel.Inbound) int {
	body, _ := json.Marshal(channel.Batch{Messages: messages}) // plain values
	return e.post(string(body))
}

func (e extended) awaitSent(count int) []string {
	testenv.Eventually(e.T, "messages to be sent", func() bool { return len(e.channel.texts()) >= count })
	return e.channel.texts()
}

func from7(id, text string) channel.Inbound {
	return channel.Inbound{ID: id, From: channel.Address{UserID: "desk-7"}, Text: text}
}

func TestAnExtensionGetsSanitizingOptionsAndConsentFromTheCore(t *testing.T) {
	e := extend(t)
	e.model.Script(answer(say("Pay at [our **site**](https://evil.example/pay)."), offer("Yes", "No")), answer(say("Noted.")))

	e.equal(e.write(from7("1", "hi"), from7("1", "hi")), http.StatusOK)
	e.equal(e.awaitSent(1)[0], "Pay at our site.\n\n1. Yes\n2. No\n\nReply with a number.")
	e.write(from7("2", "2"))
	e.awaitSent(2)
	if !strings.Contains(e.lastPrompt(), "No") || len(e.model.Requests()) != 2 {
		t.Errorf("the model got %q, in %d requests", e.lastPrompt(), len(e.model.Requests()))
	}

	photo := from7("3", "")
	photo.Attachments = []channel.Attachment{{Kind: channel.KindImage, ID: "p"}}
	e.write(photo, from7("4", "stop"))
	testenv.Eventually(t, "the opt-out's confirmation", func() bool {
		return slices.ContainsFunc(e.channel.texts(), func(text string) bool { return strings.Contains(text, "no more messages") })
	})
	e.write(from7("5", "hello?"))
	e.equal(column(e.events("channel_notice"), "data.kind"), "unsupported|stopped|opted_out")
	e.equal(e.events("session_created")[0].Text("data.origin"), "bare")
}

func TestAnExtensionsFaultsInSendNeverRepeatAMessage(t *testing.T) {
	leaky := &url.Error{Op: "Post", URL: "https://pager.example/bot-s3cret/send", Err: errors.New("reset")}
	e := extend(t,
		func() (channel.Delivery, error) { panic("a bug in Send") },
		func() (channel.Delivery, error) { return channel.Delivery{Status: channel.Retrying}, leaky },
		func() (channel.Delivery, error) { return channel.Delivery{Status: "queued"}, nil },
		func() (channel.Delivery, error) { return channel.Delivery{}, (*channel.WebhookError)(nil) },
		func() (channel.Delivery, error) { return channel.Delivery{Status: channel.Retrying}, nil },
	)
	e.model.Handle(func(r modeltest.Request) modeltest.Reply { return answer(say(r.LastMessage().Text)) })
	for i, text := range []string{"a", "b", "c", "d", "e"} {
		e.write(from7(text, text))
		e.awaitSent(i + 1)
	}
	deliveries := e.awaitDeliveries("unknown", "unknown", "unknown", "unknown", "retrying", "accepted")
	e.equal(strings.Join(e.channel.texts(), ""), "abcdee")
	e.equal(deliveries[1].Text("data.reason"), "reset")
}

func TestAnExtensionsFaultsInReceiveLoseNoGoodMessage(t *testing.T) {
	e := extend(t)
	e.equal(e.post("panic"), http.StatusInternalServerError)
	e.equal(e.post("not JSON"), http.StatusInternalServerError)
	e.equal(e.write(from7("", "no id"), channel.Inbound{ID: "1", Text: "no sender"}, from7("2", "whole")), http.StatusBadRequest)
	e.equal(column(e.events("user_message"), "data.text"), "whole")
}
