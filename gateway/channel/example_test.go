package channel_test

import (
	"context"
	"crypto/subtle"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/turnway/turnway/gateway"
	"github.com/turnway/turnway/gateway/channel"
)

const configFile = `
channels:
  - id: night
    type: pager
    agent: demo
    token: s3cret
    texts: {help: "Ask us **anything**."}
`

// A pager gets its messages as forms. A real one would send its replies to a service.
type pager struct {
	Token string `json:"token"`

	sent chan string
}

func (p *pager) Receive(_ context.Context, webhook channel.Webhook) (channel.Batch, error) {
	form, err := url.ParseQuery(string(webhook.Body))
	if err != nil || subtle.ConstantTimeCompare([]byte(form.Get("token")), []byte(p.Token)) != 1 {
		return channel.Batch{}, &channel.WebhookError{Forbidden: true, Reason: "the token is wrong"}
	}
	message := channel.Inbound{ID: form.Get("id"), From: channel.Address{UserID: form.Get("from")}, Text: form.Get("text")}
	return channel.Batch{Messages: []channel.Inbound{message}}, nil
}

func (p *pager) Send(_ context.Context, out channel.Outbound) (channel.Delivery, error) {
	p.sent <- "to " + out.To.UserID + ": " + out.Message.Text
	return channel.Delivery{}, nil
}

// This program adds a channel, and posts a message to its webhook.
func Example() {
	folder, err := os.MkdirTemp("", "turnway-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "turnway.yaml")
	if err := os.WriteFile(file, []byte(configFile), 0o600); err != nil {
		log.Fatal(err)
	}

	sent := make(chan string, 1)
	newPager := func(config channel.Config) (channel.Channel, error) {
		p := &pager{sent: sent}
		return p, config.Decode(p)
	}
	g, err := gateway.New(gateway.Config{
		File:       file,
		Listen:     "127.0.0.1:0",
		Extensions: &gateway.Extensions{Channels: map[string]channel.Factory{"pager": newPager}},
	})
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = g.Serve() }()
	defer func() { _ = g.Shutdown(context.Background()) }()

	page := url.Values{"token": {"s3cret"}, "id": {"1"}, "from": {"desk-7"}, "text": {"help"}}
	response, err := http.PostForm(g.URL()+"/channels/night", page)
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	fmt.Println(response.Status)
	fmt.Println(<-sent)
	// Output:
	// 200 OK
	// to desk-7: Ask us anything.
}
