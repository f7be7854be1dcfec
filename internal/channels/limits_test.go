package channels

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/channels/twilio/twiliotest"
	"github.com/turnway/turnway/internal/channels/whatsapp/whatsapptest"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// A writer makes up a model's output, with lengths on both sides of every limit.
type writer struct{ *rand.Rand }

func pick[T any](w writer, of ...T) T { return of[w.IntN(len(of))] }

func (w writer) text(lengths ...int) string {
	var text strings.Builder
	pieces := pick(w, []string{"a"}, []string{"📦", "e\u0301", "👩\u200d👧"}, []string{
		"word ", "Cancel", "ж", "€", "…", "📦", "\n", "\n\n", "\t", " ", "**", "_", "`", "```", "# ", "- ", "> ", "|", "<b>", "&#0;", "&nbsp;",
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
			request = object{"type": "open_url", "payload": object{"url": fmt.Sprint(pick(w, "https://a.example/", "tel:+1555", "mailto:a@b.example?n="), w.IntN(99))}}
		}
		buttons = append(buttons, object{"name": w.text(3, 3, 6, 20, 21, 24, 25, 73, 400), "request": request})
	}
	return buttons
}

func (w writer) card(buttons []object) object {
	return object{"title": w.text(5, 5, 5, 5, 200), "imageUrl": w.image(), "description": object{"text": w.text(0, 0, 20, 20, 150, 1100)}, "buttons": buttons}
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
				card = object{"title": w.text(5, 5, 5, 156, 159), "imageUrl": "https://a.example/i.png", "buttons": buttons[:min(len(buttons), 2)]}
			}
			cards = append(cards, card)
		}
		payload["cards"] = cards
	}
	return object{"type": kind, "payload": payload}
}

func (w writer) turn(t *testing.T, channel string) []uiengine.Message {
	var output []object
	for range 1 + w.IntN(4) {
		output = append(output, w.message())
	}
	turn := sanitize.NewTurn(sanitize.Policy{Channel: sanitize.ChannelOf(channel), AnyURL: true}, sanitize.TurnOptions{ID: "t"})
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

func refusal(channel string, m render.Message) error {
	if channel == render.WhatsApp {
		kind, content := metaContent(m)
		return whatsapptest.Check(jsonx.Must(object{"messaging_product": "whatsapp", "to": "+15550101", "type": kind, kind: content}))
	}
	return twiliotest.Check(twilio{config: Config{From: "+15550100"}}.form(address{phone: "+15550101"}, m))
}

func TestAnySanitizedTurnIsWithinTheLimitsAndLosesNoOption(t *testing.T) {
	kinds := map[string]bool{}
	for seed := range uint64(600) {
		w := writer{rand.New(rand.NewPCG(seed, 6))}
		channel := pick(w, render.WhatsApp, render.WhatsApp, render.SMS)
		turn := w.turn(t, channel)
		reply := render.Target{Channel: channel}.Render(turn)

		var shown strings.Builder
		var reachable []string
		for _, m := range reply.Messages {
			if err := refusal(channel, m); err != nil || !utf8.ValidString(m.Text) {
				t.Fatalf("seed %d: %s would refuse %.300s: %v", seed, channel, jsonx.Must(m), err)
			}
			kinds[m.Kind] = true
			for _, part := range append(m.Cards, m) {
				fmt.Fprintln(&shown, "\n"+part.Text)
				if part.Link != nil {
					fmt.Fprintln(&shown, part.Link.URL)
				}
				for _, option := range part.Options {
					message, ok := render.Tapped(option.ID)
					if !ok {
						message, _ = render.TappedIn(turn, option.ID)
					}
					reachable = append(reachable, message)
				}
			}
		}
		for _, option := range reply.Numbered {
			if message, _ := reply.Select(fmt.Sprint(option.Number)); strings.Contains(shown.String(), fmt.Sprintf("\n%d.", option.Number)) {
				reachable = append(reachable, message)
			}
		}
		for _, b := range buttonsOf(turn) {
			link, _ := url.Parse(b.Request.Payload.URL)
			if !strings.Contains(shown.String(), link.Opaque+link.Path) || link.Scheme == "" && !slices.Contains(reachable, b.Request.Payload.Message) {
				t.Fatalf("seed %d: %s lost the button %+v", seed, channel, b)
			}
		}
	}
	if len(kinds) != 6 {
		t.Errorf("only these kinds came up: %v", kinds)
	}
}
