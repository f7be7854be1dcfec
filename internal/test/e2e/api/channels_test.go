package api

import (
	"net/url"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/channels/twilio/twiliotest"
	"github.com/turnway/turnway/internal/channels/whatsapp/whatsapptest"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func TestChannelTrafficIsAsDocumented(t *testing.T) {
	s := newSite(t, trustingTheShop, func(setup *gt.Setup) {
		setup.Config["channels"] = []object{whatsapptest.Start(t).Config("wa", "shop"), twiliotest.Start(t).Config("sms", "shop")}
	})
	verifyToken := url.QueryEscape(whatsapptest.VerifyToken)
	challenge := s.fetch(nil, "GET /channels/wa?hub.mode=subscribe&hub.challenge=42&hub.verify_token="+verifyToken, nil)
	want(t, "the challenge", challenge.Body, "42")

	watcher := s.watch(ana, "shop", "")
	for _, test := range []struct{ text, event string }{{"Hi", "delivery"}, {"HELP", "channel_notice"}, {"STOP", "consent"}} {
		form := twiliotest.SMS("SM"+test.text, "+15550123", test.text)
		header := twiliotest.Signature(s.node.URL+"/channels/sms", form)
		header.Set("Content-Type", "application/x-www-form-urlencoded")
		want(t, "status", s.fetch(header, "POST /channels/sms", gt.JSON(form.Encode())).Status, 200)
		want(t, "a channel's session", strings.HasPrefix(watcher.Until(test.event).Text("sessionId"), "channel:"), true)
	}

	s.model.Script(modeltest.Tokens(everyItem))
	turn := s.say(ana, ask("Hi")).Metadata().Get("turns.1")
	for _, channel := range []string{"whatsapp", "sms"} {
		wantIn(t, s.call(200, vi, "POST /agents/shop/render", gt.JSON(`{"channel":"`+channel+`","turn":`)+turn+"}"), "Tent", "Yes")
	}
}

func TestSourcesAreAsDocumented(t *testing.T) {
	s := newSite(t)
	page := object{
		"name":    "returns.md",
		"library": "faqs",
		"content": "---\nurl: https://shop.example/returns\n---\n# Returns\n\nReturns are free.",
	}
	id := s.call(201, ed, "POST /agents/shop/knowledge", page).Text("id")
	wantAt(t, s.call(200, ed, "GET /agents/shop/knowledge", nil), "data.0.id", id)
	wantAt(t, s.say(vi, ask("Are returns free?")).Metadata(), "sources.0.documentId", id, "sources.0.url", "https://shop.example/returns")
	wantAt(t, s.log("shop", chat)[3], "data.sources.0.documentId", id)

	s.call(201, vi, "POST /shop/sessions", object{"sessionId": "narrow", "retrievalContext": object{"documents": []string{"other.md"}}})
	wantAt(t, s.say(vi, ask("Are returns free?", inChat("narrow"))).Metadata(), "sources", "[]")
}
