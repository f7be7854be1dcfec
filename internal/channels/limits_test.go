package channels_test

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/channeltest"
	"github.com/turnway/turnway/internal/channels/twilio"
	"github.com/turnway/turnway/internal/channels/whatsapp"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/channels/twilio/twiliotest"
	"github.com/turnway/turnway/internal/channels/whatsapp/whatsapptest"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

type object = map[string]any

// A writer makes up a model's output, with lengths on both sides of every limit.
type writer struct{ *rand.Rand }

func pick[T any](w writer, of ...T) T { return of[w.IntN(len(of))] }

func (w writer) text(lengths ...int) string {
	var text strings.Builder
	pieces := pick(w, []string{"a"}, []string{"📦", "e\u0301", "👩\u200d👧"}, []string{
		"word ", "Cancel", "ж", "€", "…", "📦", "\n", "\n\n", "\t", " ",
		"**", "_", "`", "```", "# ", "- ", "> ", "|", "<b>", "&#0;", "&nbsp;",
		"https://a.example/x_y ", "[a](https://a.example/)",
	})
	for length := pick(w, lengths...); text.Len() < length; {
		text.WriteString(pick(w, pieces...))
	}
	return text.String()
}

func (w writer) image() string {
	return "https://a.example/i" + pick(w, ".png", ".png", ".JPG?x=1", ".webp", ".gif", ".svg", ".txt")
}

func (w writer) buttons() (buttons []object) {
	for range pick(w, 0, 1, 1, 2, 3, 4, 10, 11, 30) {
		request := object{"type": "text", "payload": object{"message": w.text(5, 5, 190, 300)}}
		if w.IntN(5) == 0 {
			address := fmt.Sprint(pick(w, "https://a.example/", "tel:+1555", "mailto:a@b.example?n="), w.IntN(99))
			request = object{"type": "open_url", "payload": object{"url": address}}
		}
		buttons = append(buttons, object{"name": w.text(3, 3, 6, 20, 21, 24, 25, 73, 400), "request": request})
	}
	return buttons
}

func (w writer) card(buttons []object) object {
	return object{
		"title":       w.text(5, 5, 5, 5, 200),
		"imageUrl":    w.image(),
		"description": object{"text": w.text(0, 0, 20, 20, 150, 1100)},
		"buttons":     buttons,
	}
}

func (w writer) message() object {
	kind := pick(w, "text", "text", "choice", "visual", "cardV2", "carousel", "iFrame")
	payload := w.card(w.buttons())
	payload["message"] = w.text(10, 160, 1020, 1030, 1610, 4100, 9000)
	payload["image"] = w.image()
	payload["url"] = "https://a.example/embed"
	if kind == "carousel" {
		var cards []object
		buttons := w.buttons()
		tidy := w.IntN(2) == 0
		for range pick(w, 1, 2, 2, 3, 11) {
			card := w.card(buttons)
			if tidy { // near enough to a real carousel's rules to meet them often
				card = object{
					"title":    w.text(5, 5, 5, 156, 159),
					"imageUrl": "https://a.example/i.png",
					"buttons":  buttons[:min(len(buttons), 2)],
				}
			}
			cards = append(cards, card)
		}
		payload["cards"] = cards
	}
	return object{"type": kind, "payload": payload}
}

func (w writer) turn(t *testing.T, origin string) []uiengine.Message {
	var output []object
	for range 1 + w.IntN(4) {
		output = append(output, w.message())
	}
	turn := sanitize.NewTurn(sanitize.Policy{Channel: sanitize.ChannelOf(origin), AnyURL: true}, sanitize.TurnOptions{ID: "t"})
	turn.Write(string(jsonx.Must(output)))
	turn.Finish()
	var props uiengine.TurnProps
	if err := jsonx.Unmarshal(turn.AppendSnapshot(nil), &props); err != nil {
		t.Fatal(err)
	}
	return props.Messages
}

func buttonsOf(messages []uiengine.Message) (buttons []uiengine.Button) {
	for _, m := range messages {
		switch p := m.Item.Payload.(type) {
		case *uiengine.Choice:
			buttons = append(buttons, p.Buttons...)
		case *uiengine.Card:
			buttons = append(buttons, p.Buttons...)
		case *uiengine.Carousel:
			for _, card := range p.Cards {
				buttons = append(buttons, card.Buttons...)
			}
		}
	}
	return buttons
}

// A service is a built-in channel, with its mock's check of a request's body.
type service struct {
	origin  string
	adapter channel.Channel
	refusal func(channel.Message) error
}

// newService returns a channel whose requests come back to the test.
func newService(t *testing.T, origin string, factory channel.Factory, keys object, check func(body []byte) error) service {
	verdicts := make(chan error, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		verdicts <- cmp.Or(err, check(body))
	}))
	t.Cleanup(server.Close)
	keys["baseUrl"] = server.URL
	adapter := channeltest.Open(t, factory, keys)

	refusal := func(m channel.Message) error {
		_, err := adapter.Send(t.Context(), channel.Outbound{To: channel.Address{Phone: "+15550101"}, Message: m})
		return cmp.Or(err, <-verdicts)
	}
	return service{origin: origin, adapter: adapter, refusal: refusal}
}

func checkForm(body []byte) error {
	form, err := url.ParseQuery(string(body))
	return cmp.Or(err, twiliotest.Check(form))
}

// tapped returns what the agent would be told after a tap on the option with this id.
func tapped(t *testing.T, s service, reply channel.Reply, id string) string {
	message := object{"id": "m", "from": "15550101", "type": "interactive", "interactive": object{"button_reply": object{"id": id}}}
	change := object{"field": "messages", "value": object{"messages": []object{message}}}
	body := jsonx.Must(object{"entry": []object{{"changes": []object{change}}}})
	mac := hmac.New(sha256.New, []byte("secret"))
	mac.Write(body)
	request := &http.Request{Header: http.Header{"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}}

	batch, err := s.adapter.Receive(t.Context(), channel.Webhook{Request: request, Body: body})
	if err != nil {
		t.Fatal(err)
	}
	found, _ := render.FindOption(reply.Messages, id)
	return cmp.Or(batch.Messages[0].Tapped.Message, found)
}

func TestAnySanitizedTurnIsWithinTheLimitsAndLosesNoOption(t *testing.T) {
	chatKeys := object{"phoneNumberId": "1", "accessToken": "t", "appSecret": "secret", "verifyToken": "v"}
	chat := newService(t, "whatsapp", whatsapp.New, chatKeys, whatsapptest.Check)
	sms := newService(t, "sms", twilio.New, object{"accountSid": "AC1", "authToken": "t", "from": "+15550100"}, checkForm)
	kinds := map[string]bool{}
	for seed := range uint64(600) {
		w := writer{rand.New(rand.NewPCG(seed, 6))}
		s := pick(w, chat, chat, sms)
		turn := w.turn(t, s.origin)
		reply := s.adapter.(channel.Renderer).Render(uiengine.TurnProps{Messages: turn})

		var shown strings.Builder
		var reachable []string
		for _, m := range reply.Messages {
			if err := s.refusal(m); err != nil || !utf8.ValidString(m.Text) {
				t.Fatalf("seed %d: %s would refuse %.300s: %v", seed, s.origin, jsonx.Must(m), err)
			}
			kinds[m.Kind] = true
			for _, part := range append(m.Cards, m) {
				fmt.Fprintln(&shown, "\n"+part.Text)
				if part.Link != nil {
					fmt.Fprintln(&shown, part.Link.URL)
				}
				for _, option := range part.Options {
					reachable = append(reachable, tapped(t, s, reply, option.ID))
				}
			}
		}
		for _, option := range reply.Numbered {
			message, _ := render.Select(reply, fmt.Sprint(option.Number))
			if strings.Contains(shown.String(), fmt.Sprintf("\n%d.", option.Number)) {
				reachable = append(reachable, message)
			}
		}
		for _, b := range buttonsOf(turn) {
			link, _ := url.Parse(b.Request.Payload.URL)
			linkShown := strings.Contains(shown.String(), link.Opaque+link.Path)
			replyLost := link.Scheme == "" && !slices.Contains(reachable, b.Request.Payload.Message)
			if !linkShown || replyLost {
				t.Fatalf("seed %d: %s lost the button %+v", seed, s.origin, b)
			}
		}
	}
	if len(kinds) != 6 {
		t.Errorf("only these kinds came up: %v", kinds)
	}
}
