package main

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"

	"github.com/turnway/turnway/gateway/channel"
)

// A pager stands in for a messaging service. It takes messages as JSON, and prints the replies.
type pager struct {
	Token string `json:"token"`
}

func newPager(config channel.Config) (channel.Channel, error) {
	p := &pager{}
	if err := config.Decode(p); err != nil {
		return nil, err
	}
	if p.Token == "" {
		return nil, &channel.ConfigError{Key: "token", Reason: "is required"}
	}
	return p, nil
}

func (p *pager) Receive(_ context.Context, webhook channel.Webhook) (channel.Batch, error) {
	token := webhook.Request.Header.Get("Pager-Token")
	if subtle.ConstantTimeCompare([]byte(token), []byte(p.Token)) != 1 {
		return channel.Batch{}, &channel.WebhookError{Forbidden: true, Reason: "Pager-Token is wrong"}
	}

	var page struct {
		ID   string `json:"id"`
		From string `json:"from"`
		Text string `json:"text"`
	}
	if err := json.Unmarshal(webhook.Body, &page); err != nil {
		return channel.Batch{}, &channel.WebhookError{Reason: "the body is not a page: " + err.Error()}
	}
	message := channel.Inbound{ID: page.ID, From: channel.Address{UserID: page.From}, Text: page.Text}
	return channel.Batch{Messages: []channel.Inbound{message}}, nil
}

func (p *pager) Send(_ context.Context, out channel.Outbound) (channel.Delivery, error) {
	_, err := fmt.Printf("page to %q: %q\n", out.To.UserID, out.Message.Text)
	return channel.Delivery{}, err
}
