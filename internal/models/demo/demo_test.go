package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"image/png"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

const base = "http://127.0.0.1:8080"

var (
	allTypes = sanitize.ChannelOf("web-chat").Types()
	allTools = []model.Tool{{Name: findOrder}, {Name: refundOrder}, {Name: requestHandoff}}
	standIn  = newProvider(base)
)

// A chat keeps a history as the turn runner does.
type chat struct {
	t *testing.T
	model.Request
}

func newChat(t *testing.T) *chat { return &chat{t, model.Request{Tools: allTools, UITypes: allTypes}} }

// next returns the model's text, or its call as name(arguments).
func (c *chat) next(m model.Message) (said string) {
	c.t.Helper()
	c.Messages = append(c.Messages, m)
	synctest.Test(c.t, func(t *testing.T) {
		reply, err := standIn.Stream(t.Context(), &c.Request, model.Output{Text: func(token string) { said += token }})
		if err != nil {
			t.Fatal(err)
		}
		c.Messages = append(c.Messages, model.Message{Role: model.RoleAssistant, Text: said, Calls: reply.Calls})
		for _, call := range reply.Calls {
			said += call.Name + "(" + call.Arguments + ")"
		}
	})
	return said
}

func (c *chat) say(text string) string {
	return c.next(model.Message{Role: model.RoleUser, Text: text})
}

func (c *chat) result(status, output string) string {
	id := c.Messages[len(c.Messages)-1].Calls[0].ID
	text := "<untrusted source=\"tool\">\n{\"status\":\"" + status + "\",\"output\":" + output + "}\n</untrusted>"
	return c.next(model.Message{Role: model.RoleTool, CallID: id, Text: text})
}

func (c *chat) found(o order) string {
	return c.result("ok", `{"rows":[`+string(jsonx.Must(o))+`],"total":1}`)
}

func want(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in %s", part, got)
		}
	}
}

var answers = map[string][]string{
	openedChat:                                   {"not a language model", `"choice"`},
	"are you a human?":                           {"not a language model"},
	"can you deliver to Japan":                   {"7 to 12 working days", base + "/demo/help/shipping"},
	"how long does a refund take":                {"back on your card"},
	"what size boots should I get":               {"half a size up"},
	"boots":                                      {`"cardV2"`, "Scree Boots"},
	"show me rucksacks":                          {`"carousel"`, "Ridge Daypack", "Longway"},
	"going away next weekend, any tents?":        {`"cardV2"`, "Hollow Tent"},
	"anything under $20":                         {`"cardV2"`, "Summit Mug"},
	"tents under $100":                           {"nothing like that"},
	"what do you sell?":                          {"Scree Boots", "Summit Mug"},
	"I want to leave a message":                  {`"form"`},
	sentForm + "\nName: Ada\nEmail: a@b.example": {"Thank you, Ada."},
	"what is the capital of France?":             {"I found nothing"},
	"where is my order?":                         {"Where is order A1002?"},
}

func TestAnswers(t *testing.T) {
	for question, parts := range answers {
		want(t, newChat(t).say(question), parts...)
	}
}

func TestEveryButtonLeadsSomewhere(t *testing.T) {
	button := regexp.MustCompile(`"request":\{"type":"text","payload":\{"message":"([^"]+)"`)
	queue := []string{openedChat, "asdfgh", "shipping", "sizes", "repairs", "I want a refund"}
	for i := 0; i < len(queue); i++ {
		said := newChat(t).say(queue[i])
		if queue[i] != "asdfgh" && strings.Contains(said, "found nothing") {
			t.Errorf("%q finds nothing", queue[i])
		}
		for _, match := range button.FindAllStringSubmatch(said, -1) {
			if !slices.Contains(queue, match[1]) {
				queue = append(queue, match[1])
			}
		}
	}
}

func TestEveryHelpQuestionFindsItsAnswer(t *testing.T) {
	for _, p := range newShop(base).help {
		for _, section := range strings.Split(p.markdown, "\n## ")[1:] {
			question, text, _ := strings.Cut(section, "\n")
			c := newChat(t)
			c.UITypes = nil
			want(t, c.say(question), strings.TrimSpace(text))
		}
	}
}

func TestRepliesKeepToTheAllowedTypes(t *testing.T) {
	schema := compile(t, uiengine.Schema())
	for question := range answers {
		for _, channel := range sanitize.Channels() {
			c := newChat(t)
			c.UITypes = channel.Types()
			said := c.say(question)
			validate(t, schema, said)
			var items []uiengine.Item
			check(json.Unmarshal([]byte(said), &items))
			for _, item := range items {
				if !slices.Contains(c.UITypes, item.Type) {
					t.Errorf("%s got a %s", channel.Name(), item.Type)
				}
			}
		}
		c := newChat(t)
		c.UITypes = nil
		if said := c.say(question); said == "" || strings.Contains(said, "{") {
			t.Errorf("as Markdown: %q", said)
		}
	}
}

func TestSanitizersDropNothing(t *testing.T) {
	for question := range answers {
		for _, types := range [][]string{allTypes, nil} {
			c := newChat(t)
			c.UITypes = types
			turn := sanitize.NewTurn(sanitize.Policy{AllowedURLs: Agent(base).AllowedURLs}, sanitize.TurnOptions{Plain: types == nil})
			turn.Write(c.say(question))
			turn.Finish()
			if len(turn.Drops()) > 0 {
				t.Errorf("%q: dropped %v", question, turn.Drops())
			}
		}
	}
}

func TestOrdersAndRefunds(t *testing.T) {
	c := newChat(t)
	want(t, c.say("where's order a-1002?"), `find_order({"filter":{"id":"A1002"},"limit":1})`)
	want(t, c.found(order{"A1002", "Hollow Tent", 1250, "lost at sea", ""}), "**lost at sea**", "$12.50", "tent.png")
	want(t, c.say("please refund it"), `"id":"A1002"`)
	want(t, c.found(orders[1]), `refund_order({"order":"A1002","cents":24900})`)
	want(t, c.result("ok", `{"delivered":true}`), "**$249** for order A1002 is approved")
	c.say("refund A1002")
	want(t, c.found(orders[1]), "already been refunded")
	c.say("order B12")
	want(t, c.result("ok", `{"rows":[],"total":0}`), "no order with that number")

	for status, words := range map[string]string{
		"rejected":  "not approved",
		"unknown":   "cannot tell",
		"error":     "failed",
		"skipped":   "skipped",
		"cancelled": "cancelled",
	} {
		c := newChat(t)
		want(t, c.say("I want my money back"), whichToRefund)
		c.say("A1001")
		c.found(orders[0])
		want(t, c.result(status, `"why"`), words)
	}

	c = newChat(t)
	c.say("refund A1001")
	c.found(orders[0])
	c.Messages = append(c.Messages, model.Message{Role: model.RoleTool, CallID: c.Messages[3].Calls[0].ID, Text: `{"status":"ok"}`})
	want(t, c.say("Any news?"), "is approved")
}

func TestOnlyOfferedToolsAreCalled(t *testing.T) {
	want(t, newChat(t).say("can I speak to someone?"), `request_handoff({"reason":`)
	c := newChat(t)
	c.Tools = nil
	want(t, c.say("can I speak to someone?"), "cannot bring a person")
	want(t, c.say("refund A1001"), "cannot look up orders")
}

func compile(t *testing.T, schema []byte) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	check(compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(schema)))))
	return must(compiler.Compile("schema.json"))
}

func validate(t *testing.T, schema *jsonschema.Schema, text string) {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err := errors.Join(err, schema.Validate(value)); err != nil {
		t.Errorf("%s: %v", text, err)
	}
}

func TestForcedCallsFitTheSchema(t *testing.T) {
	for _, schema := range []string{
		string(Agent(base).Tools[1].Parameters),
		`{"required":["a","b","c","d","e","f"],"$defs":{"when":{"type":"string","format":"date"}},"properties":{
			"a":{"type":"integer","exclusiveMinimum":10,"multipleOf":5},"b":{"type":["string","null"],"minLength":20},
			"c":{"type":"array","minItems":2,"uniqueItems":true,"items":{"enum":["x","y"]}},"d":{"$ref":"#/$defs/when"},
			"e":{"anyOf":[{"type":"number","exclusiveMaximum":0.5,"minimum":0}]},
			"f":{"type":"object","required":["g"],"properties":{"g":{"type":"string","maxLength":2}}}}}`,
	} {
		c := newChat(t)
		c.Tools = []model.Tool{{Name: "f", Parameters: json.RawMessage(schema)}}
		c.ForceTool = "f"
		c.say("test")
		validate(t, compile(t, []byte(schema)), c.Messages[1].Calls[0].Arguments)
	}
	const endless = `{"required":["a"],"properties":{"a":{"$ref":"#/$defs/a"}},` +
		`"$defs":{"a":{"type":"array","minItems":1000000000,"items":{"$ref":"#/$defs/a"}}}}`
	if size := len(jsonx.Must(exampleArguments(json.RawMessage(endless)))); size > 10_000 {
		t.Errorf("an endless schema gave %d bytes", size)
	}
}

func TestStreamIsPacedAndStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*tokenInterval+time.Millisecond)
		defer cancel()
		count := 0
		_, err := standIn.Stream(ctx, &model.Request{}, model.Output{Text: func(string) { count++ }})
		if count != 11 || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %d tokens and %v", count, err)
		}
	})
}

func TestOnlyTheStandInSaysThatItIsOne(t *testing.T) {
	want(t, Agent(base).Greeting, "not a language model")
	if greeting := AgentForRealModel(base).Greeting; strings.Contains(greeting, "language model") {
		t.Errorf("a real model greets with %q", greeting)
	}
}

func TestEveryLinkIsServed(t *testing.T) {
	handler := Handler()
	get := func(path string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
		return w
	}
	link := regexp.MustCompile(`"(/demo/[^"]*)"`)
	queue := []string{"/demo/", "/demo/catalogue.json"}
	for i := 0; i < len(queue); i++ {
		w := get(queue[i])
		for _, match := range link.FindAllStringSubmatch(w.Body.String(), -1) {
			if !slices.Contains(queue, match[1]) {
				queue = append(queue, match[1])
			}
		}
		var err error
		switch path.Ext(queue[i]) {
		case ".png":
			_, err = png.Decode(w.Body)
		case ".svg":
			err = xml.Unmarshal(w.Body.Bytes(), new(struct{}))
		}
		if w.Code != http.StatusOK || err != nil {
			t.Errorf("%s: status %d, %v", queue[i], w.Code, err)
		}
	}
	if s := newShop(""); len(queue) != 2+len(s.help)+3*len(s.products) {
		t.Errorf("reached %q", queue)
	}
	if code := get("/demo/page.html").Code; code != http.StatusNotFound {
		t.Errorf("an unknown page gave %d", code)
	}
}
