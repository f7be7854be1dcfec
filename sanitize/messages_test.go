package sanitize_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/turnway/turnway/sanitize"
)

const (
	mug       = `"https://cdn.shop.example/mug.png"`
	buyButton = `{"name":"Buy","request":{"type":"text","payload":{"message":"Buy"}}}`
	nameField = `{"id":"n","type":"text","label":"Name"}`
)

func form(fields ...string) string {
	return message("form", `{"fields":`+list(fields...)+`,"onSubmit":{"type":"submit_form"}}`)
}

var ruleCases = []struct{ name, origin, output, want, drops string }{
	{"wrong shapes", "", list(`"a"`, `{"type":"text"}`, message("text", `{"message":1}`), message("choice", `[]`),
		message("Text", `{}`), text(" \n"), text("[](x)")), fallback,
		"wrong_shape messages[0], wrong_shape messages[1], wrong_shape messages[2], wrong_shape messages[3], unknown_type messages[4], " +
			"blank_text messages[5], markdown_link messages[6].payload.message, blank_text messages[6]"},
	{"cut short", "", `[` + text("Hi") + `,{"type":"choice"`, hi, "unfinished messages[1]"},
	{"Markdown", "", "![a](x) <b> [a](<) b\n\n[r]: /x", list(text("a &lt;b> [a]\\(<) b\n\n")),
		"markdown_image text, markdown_html text, markdown_ambiguous text, markdown_definition text"},
	{"references", "", list(text("[a][r]\n\n[r]: /x")), list(text("a\n\n")),
		"markdown_definition messages[0].payload.message, markdown_link messages[0].payload.message"},
	{"buttons", "", message("choice",
		`{"buttons":[{"name":" "},{"name":"A","request":{"type":"text","payload":{}}},{"name":"A",`+
			`"request":{"type":"open_url"}}]}`), fallback,
		"button_no_name messages[0].payload.buttons[0], button_no_request messages[0].payload.buttons[1], " +
			"bad_url messages[0].payload.buttons[2], no_buttons messages[0]"},
	{"cards", "", list(message("carousel", `{"cards":[{"imageUrl":`+mug+`}]}`), message("carousel", `{"cards":1}`),
		message("cardV2", `{"title":"A","x":1,"imageUrl":"https://shop.example/terms.pdf","description":"[b](x)","buttons":[]}`)),
		list(message("cardV2", `{"title":"A","description":{"text":"b"}}`)),
		"card_no_title messages[0].payload.cards[0], no_cards messages[0], no_cards messages[1], " +
			"not_an_image messages[2].payload.imageUrl, markdown_link messages[2].payload.description"},
	{"a carousel on SMS", "SMS", message("carousel",
		`{"cards":[{"title":"A","imageUrl":`+mug+`},{"title":"<b> ","buttons":[`+buyButton+`]},{"title":"C","imageUrl":`+mug+`}]}`),
		list(message("cardV2", `{"title":"A","imageUrl":`+mug+`}`), text("**&lt;b>**"),
			message("choice", `{"buttons":[`+buyButton+`]}`), message("cardV2", `{"title":"C","imageUrl":`+mug+`}`)),
		"card_as_text messages[0].payload.cards[1], markdown_html messages[0].payload.cards[1]"},
	{"a carousel on the telephone", "telephony", `{"payload":{"cards":[{"title":"A","imageUrl":` + mug + `}]},"type":"carousel"}`,
		list(text("**A**")), "card_as_text messages[0].payload.cards[0]"},
	{"frames", "", list(message("iFrame", `{"layout":"wide","url":"<p><IFRAME data-src=x SRC='https://video.example/embed/42'>"}`),
		message("iFrame", `{"url":"http://video.example/embed/42"}`), message("iFrame", `{"url":"https://video.example/embed/4"}`)),
		list(message("iFrame", `{"layout":"horizontal","url":"https://video.example/embed/42"}`)),
		"bad_url messages[1].payload.url, ungrounded_url messages[2].payload.url"},
	{"fields", "", form(`{"id":" ","label":"A"}`, `{"id":"a"}`, `{"id":"a","label":"A","type":1}`,
		`{"id":"n","label":"Name"}`, nameField, `{"id":"a","label":"A","type":"radio"}`), list(form(nameField)),
		"field_no_id messages[0].payload.fields[0], field_no_label messages[0].payload.fields[1], " +
			"field_unknown_type messages[0].payload.fields[2], " +
			"field_repeated_id messages[0].payload.fields[4], field_bad_options messages[0].payload.fields[5]"},
	{"no field", "", message("form", `{}`), fallback, "no_fields messages[0]"},
	{"every key of a form", "", message("form", `{"title":"T","description":"D","isSubmitted":true,`+
		`"submittedData":[{"field_id":"a","value":1}],`+
		`"submitButton":{"label":"Go","style":"danger"},"onSubmit":{"type":"x","message":"Sent"},"fields":[`+
		`{"id":"a","type":"select","label":"A","required":true,"defaultValue":2,"options":[{"value":2,"label":2}]},`+
		`{"id":"b","type":"number","label":"B","placeholder":"P","required":false,"defaultValue":0,`+
		`"validation":{"minLength":0,"maxLength":-1,"min":0,"max":1e999,"pattern":"a","errorMessage":"E"}}]}`),
		list(message("form", `{"title":"T","description":"D","submitButton":{"label":"Go","style":"danger"},`+
			`"onSubmit":{"type":"submit_form","message":"Sent"},"fields":[`+
			`{"id":"a","type":"select","label":"A","required":true,"defaultValue":"2","options":[{"value":"2","label":"2"}]},`+
			`{"id":"b","type":"number","label":"B","placeholder":"P","defaultValue":0,"validation":{"minLength":0,`+
			`"min":0,"pattern":"a","errorMessage":"E"}}]}`)), ""},
	{"a long default", "", message("input", `{"field":{"id":"n","type":"number","label":"N","defaultValue":340434161094042557}}`),
		list(message("input", `{"field":{"id":"n","type":"number","label":"N","defaultValue":"340434161094042557"},`+
			`"onSubmit":{"type":"submit_input"}}`)), ""},
	{"an input", "text", message("input", `{"field":`+nameField+`,"submitOnEnter":false,"isSubmitted":true,"submittedValue":"x"}`),
		list(message("input", `{"field":`+nameField+`,"submitOnEnter":false,"onSubmit":{"type":"submit_input"}}`)), ""},
	{"only stripped forms", "whatsapp", list(form(nameField), message("input", `{"field":{"id":"e","label":"[Email](x)"}}`)),
		list(text("Please reply with: Name, Email")),
		"not_on_channel messages[0], not_on_channel messages[1], markdown_link text"},
}

func TestEveryRuleDropsAndSaysWhy(t *testing.T) {
	var seen []string
	for _, c := range ruleCases {
		t.Run(c.name, func(t *testing.T) {
			replyCase{Origin: c.origin, Output: c.output, Want: []byte(c.want)}.check(t)
			turn := sanitize.NewTurn(policy(c.origin), turnOptions)
			play(t, turn, c.output)
			var drops []string
			for _, drop := range turn.Drops() {
				drops = append(drops, drop.Rule+" "+drop.Path)
				seen = append(seen, drop.Rule)
			}
			if got := strings.Join(drops, ", "); got != c.drops {
				t.Errorf("drops:\n got %s\nwant %s", got, c.drops)
			}
		})
	}
	for _, rule := range sanitize.Rules() {
		if !slices.Contains(seen, rule.Name) {
			t.Errorf("no case shows the rule %s", rule.Name)
		}
	}
}

func TestChannels(t *testing.T) {
	for origin, want := range map[string]string{"": "web-chat", "Web-Chat": "web-chat", "SMS": "sms", "telegram": "other"} {
		if got := sanitize.ChannelOf(origin).Name(); got != want {
			t.Errorf("ChannelOf(%q) = %s, want %s", origin, got, want)
		}
	}
	for _, channel := range sanitize.Channels() {
		for _, kind := range (sanitize.Channel{}).Types() {
			if offered := strings.Contains(channel.Prompt(), `- "`+kind+`"`); offered != slices.Contains(channel.Types(), kind) {
				t.Errorf("%s: the prompt offers %s: %v", channel.Name(), kind, offered)
			}
		}
	}
}

func TestTheManualListsEveryRule(t *testing.T) {
	manual, err := os.ReadFile("../docs/ui-engine.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range sanitize.Rules() {
		if row := "| `" + rule.Name + "` | " + rule.Description + " |"; !strings.Contains(string(manual), row) {
			t.Errorf("docs/ui-engine.md lacks the row %s", row)
		}
	}
}
