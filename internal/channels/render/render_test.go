package render_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/channels/render"

	"github.com/turnway/turnway/uiengine"
)

func turn(payloads ...uiengine.Payload) (messages []uiengine.Message) {
	for _, p := range payloads {
		messages = append(messages, uiengine.Message{Item: uiengine.Item{Payload: p}})
	}
	return messages
}

func renderWhatsApp(messages []uiengine.Message) channel.Reply {
	return builtin.Previews(false)["whatsapp"].Render(uiengine.TurnProps{Messages: messages})
}

func renderSMS(messages []uiengine.Message, imagesAsLinks bool) channel.Reply {
	return builtin.Previews(imagesAsLinks)["sms"].Render(uiengine.TurnProps{Messages: messages})
}

func text(markdown string) *uiengine.Text { return &uiengine.Text{Message: markdown} }

func choice(labels ...string) *uiengine.Choice {
	c := &uiengine.Choice{}
	for _, label := range labels {
		request := uiengine.Request{Payload: uiengine.RequestPayload{Message: "Said " + label}}
		c.Buttons = append(c.Buttons, uiengine.Button{Name: label, Request: request})
	}
	return c
}

func sizes(n int) *uiengine.Choice {
	labels := make([]string, n)
	for i := range labels {
		labels[i] = fmt.Sprint("Size ", 30+i)
	}
	return choice(labels...)
}

func TestWhatsAppPicksTheKindOfMessage(t *testing.T) {
	link := []uiengine.Button{{Name: "Open", Request: uiengine.Request{Payload: uiengine.RequestPayload{URL: "https://a.example/"}}}}
	card := uiengine.Card{Title: "Tent", ImageURL: "https://a.example/t.png", Buttons: link}
	other := uiengine.Card{Title: "Mug", ImageURL: card.ImageURL, Buttons: choice("Buy").Buttons}
	for name, c := range map[string]struct {
		turn  []uiengine.Message
		kinds string
	}{
		"3 options":     {turn(text("Which?"), sizes(3)), "buttons"},
		"4 options":     {turn(text("Which?"), sizes(4)), "list"},
		"11 options":    {turn(text("Which?"), sizes(11)), "text"},
		"long text":     {turn(text(strings.Repeat("word ", 220)), sizes(2)), "text buttons"},
		"link":          {turn(text("Here"), &uiengine.Choice{Buttons: link}), "link"},
		"PNG":           {turn(text("Look"), &uiengine.Visual{Image: "https://a.example/t.PNG?v=1"}), "image"},
		"WebP":          {turn(&uiengine.Visual{Image: "https://a.example/t.webp"}), "text"},
		"embed":         {turn(text("Watch"), &uiengine.IFrame{URL: "https://a.example/v"}), "text"},
		"like cards":    {turn(text("Two"), &uiengine.Carousel{Cards: []uiengine.Card{card, card}}), "carousel"},
		"unlike cards":  {turn(text("Two"), &uiengine.Carousel{Cards: []uiengine.Card{card, other}}), "text link buttons"},
		"11 like cards": {turn(&uiengine.Carousel{Cards: slices.Repeat([]uiengine.Card{card}, 11)}), "carousel link"},
	} {
		var kinds []string
		for _, m := range renderWhatsApp(c.turn).Messages {
			kinds = append(kinds, m.Kind)
		}
		if got := strings.Join(kinds, " "); got != c.kinds {
			t.Errorf("%s: got %s, want %s", name, got, c.kinds)
		}
	}
}

func TestSMSPunctuation(t *testing.T) {
	letters := strings.Repeat("a", 137)
	m := renderSMS(turn(text("We’re open – "+letters)), false).Messages[0]
	if m.Text != "We're open - "+letters || m.Encoding != "GSM-7" || m.Segments != 1 {
		t.Errorf("got %+v", m)
	}
	const intact = "Привет 你好 می\u200cخواهم 👩\u200d👧 https://a.example/x–y"
	if got := renderSMS(turn(text(intact)), false).Messages[0].Text; got != intact {
		t.Errorf("got %q", got)
	}
}

func TestSplitKeepsWordsAndCharactersWhole(t *testing.T) {
	const family = "👩\u200d👩\u200d👧"
	for text, want := range map[string][]string{
		"see https://a.example/page now": {"see", "https://a.example/page", "now"},
		"A first paragraph.\n\nA second": {"A first paragraph.", "A second"},
		strings.Repeat(family, 3):        {family + family, family},
	} {
		if got := render.UTF16Units.Split(text, 22); !slices.Equal(got, want) {
			t.Errorf("split(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestSMSChoices(t *testing.T) {
	reply := renderSMS(turn(text("Go on?"), choice("Yes", "Cancel"), choice("I’m away")), false)
	const asText = "Go on?\n\n1. Yes\n2. Cancel (send the number, not the word)\n\n3. I'm away\n\nReply with a number."
	if reply.Messages[0].Text != asText {
		t.Errorf("got %q", reply.Messages[0].Text)
	}
	for typed, want := range map[string]string{
		"2":        "Said Cancel",
		" 3. ":     "Said I’m away",
		"yes!":     "Said Yes",
		"i'm AWAY": "Said I’m away",
		"1. Yes":   "Said Yes",
		"4":        "",
		"0":        "",
		"":         "",
		"2 please": "",
	} {
		if got, _ := render.Select(reply, typed); got != want {
			t.Errorf("Select(%q) = %q, want %q", typed, got, want)
		}
	}
}

func TestSMSImages(t *testing.T) {
	messages := turn(text("Look"), &uiengine.Visual{Image: "https://a.example/a.gif"}, &uiengine.Visual{Image: "https://a.example/b.svg"})
	mms := renderSMS(messages, false).Messages
	if len(mms) != 1 || mms[0].Image != "https://a.example/a.gif" || mms[0].Text != "Look\n\nhttps://a.example/b.svg" {
		t.Errorf("as MMS: %+v", mms)
	}
	if m := renderSMS(messages, true).Messages; len(m) != 1 || m[0].Image != "" || !strings.Contains(m[0].Text, "a.gif") {
		t.Errorf("as links: %+v", m)
	}
}

func TestTitlesAndLabelsAreNotMarkup(t *testing.T) {
	card := &uiengine.Card{Title: "Box 40*30*20", ImageURL: "https://a.example/t.png"}
	if got := renderWhatsApp(turn(card)).Messages[0].Text; got != "*Box 40*30*20*" {
		t.Errorf("the card's text is %q", got)
	}
	labels := turn(choice("Dial *123*# for your balance", "1. 2*3*4"))
	if got := renderWhatsApp(labels).Messages[0].Text; got != "1. Dial `*123*#` for your balance\n2. 1. 2*3*4" {
		t.Errorf("WhatsApp lists %q", got)
	}
	if got := renderSMS(labels, false).Messages[0].Text; got != "1. Dial *123*# for your balance\n2. 1. 2*3*4\n\n"+render.ReplyWithNumber {
		t.Errorf("SMS lists %q", got)
	}
}
