package agents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/turnway/turnway/gateway/model"
	mt "github.com/turnway/turnway/internal/models/modeltest"
)

const (
	bookingCode = "My booking code is ZX-4471."
	goodImage   = "https://shop.example/good.png"
	badImage    = "https://shop.example/bad.png"
	inlineImage = "data:image/png;base64,AAAA"
)

func images(urls ...string) object {
	return object{"messageType": "visual", "visualPayload": object{"images": urls}}
}

// wantNextAnswered checks that the next message is answered at the first try, and that
// the model still knows the booking code.
func (f *fixture) wantNextAnswered() {
	f.t.Helper()
	refused := f.model.Refused()
	wantReply(f.t, f.say("Hello?"), mt.DefaultText)
	want(f.t, "further refusals", f.model.Refused(), refused)
	want(f.t, "the booking code is kept", f.model.Last().Contains(bookingCode), true)
}

func TestARefusedImageIsLeftOut(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(nil).say(bookingCode, images(goodImage))
		for _, status := range []int{400, 404, 413, 500} {
			f.model.Enforce(mt.Rules{ImageStatus: status, BadImage: "bad"})
			wantReply(t, f.say("And this?", images(badImage)), mt.DefaultText)
			wantIn(t, "the message", f.model.Last().LastMessage().Text, "And this?", "could not be shown")
			wantReply(t, f.say("Well?"), mt.DefaultText) // a 500 is believed only the second time
			f.wantNextAnswered()
			want(t, "images", fmt.Sprint(f.model.Last().Images()), fmt.Sprint(list{goodImage}))
		}
		f.say("Two more", images(badImage, inlineImage))
		want(t, "images beside a bad link", fmt.Sprint(f.model.Last().Images()), fmt.Sprint(list{goodImage, inlineImage}))
		wantIn(t, "the editors' notes", f.logged("agent_message", "notes"), "answered without the new images", "HTTP 404")
		wantIn(t, "the log", f.logged("user_message", "images"), badImage)

		f.model.Enforce(mt.Rules{ImageStatus: 400, BadImage: "good"}) // its link has expired
		f.say("A new one", images(inlineImage))
		want(t, "images after one has expired", fmt.Sprint(f.model.Last().Images()), fmt.Sprint(list{inlineImage}))
		f.wantNextAnswered()
	})
}

func TestAnthropicRefusesAnHTTPLink(t *testing.T) {
	f := newFixture(t)
	f.role = f.model.AnthropicConfig()
	wantReply(t, f.start(nil).say(bookingCode, images("http://shop.example/a.png")), mt.DefaultText)
	f.wantNextAnswered()
	want(t, "refusals", f.model.Refused(), 1)
}

func TestARefusedMessageFailsOnlyItsOwnTurn(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.model.Enforce(mt.Rules{Forbidden: "hemlock"})
		f.start(nil).say(bookingCode)
		wantError(t, f.say("Tell me about hemlock."), "MODEL_ERROR", 1011)
		wantReply(t, f.say("Never mind."), mt.DefaultText)
		f.wantNextAnswered()
	})
}

func TestARefusedReplyIsLeftOut(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.model.Enforce(mt.Rules{Forbidden: "hemlock"})
		f.start(nil).say(bookingCode)
		f.model.Script(mt.Text("Beware of hemlock."))
		f.say("Any dangers?")
		wantReply(t, f.say("Thanks."), mt.DefaultText)
		f.wantNextAnswered()
	})
}

func TestARefusedResultLeavesItsStatus(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.model.Enforce(mt.Rules{Forbidden: "hemlock"})
		f.shop.answer("/refund", `{"item":"hemlock"}`)
		f.start(object{"tools": list{f.shop.refund()}}).say(bookingCode)
		callID := f.requestRefund(ana)
		watcher := f.watch()
		f.decide(ana, callID, "confirm")
		watcher.Until("error")
		wantReply(t, f.say("Well?"), mt.DefaultText)
		f.wantNextAnswered()
		want(t, "the model knows that the write ran", f.model.Last().Contains("refund: ok"), true)
		want(t, "what is left out", strings.TrimSpace(f.logged("agent_message", "omitted.0.what")), "calls")
	})
}

func TestARefusalThatNamesNoCauseIsMetOnTheNextTurn(t *testing.T) {
	for name, refusal := range map[string]mt.Reply{
		"400":                  mt.Status(400, "no"),
		"403":                  mt.Status(403, "no"),
		"500":                  mt.Status(500, "no"),
		"502":                  mt.Status(502, "no"),
		"an error in a stream": mt.Raw(sse(`{"error":{"code":502,"message":"no"}}`)),
		"a finish reason":      mt.Reply{}.EndsWith("error"),
		"a filter after text":  mt.Text("Well").EndsWith("content_filter"),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.refuseIf(refusal, func(r mt.Request) bool { return r.Contains("hemlock") })
			f.start(nil).say(bookingCode)
			wantError(t, f.say("hemlock"), "MODEL_ERROR", 1011)
			wantReply(t, f.say("Sorry."), mt.DefaultText)
			wantReply(t, f.say("Truly."), mt.DefaultText)
			requests := len(f.model.Requests())
			f.wantNextAnswered()
			want(t, "requests in a later turn", len(f.model.Requests())-requests, 1)
		})
	}
}

func (f *fixture) refuseIf(refusal mt.Reply, refused func(mt.Request) bool) {
	f.model.Handle(func(r mt.Request) mt.Reply {
		if refused(r) {
			return refusal.Header("Retry-After", "0")
		}
		return mt.Text(mt.DefaultText)
	})
}

func TestAFilterThatStopsEveryReplyClearsTheHistory(t *testing.T) {
	f := newFixture(t)
	f.refuseIf(mt.Text("Well").EndsWith("content_filter"), func(r mt.Request) bool { return r.Contains("hemlock") })
	f.start(nil).model.Script(mt.Text("Beware of hemlock."))
	f.say("Any dangers?")
	for range 3 {
		wantError(t, f.say("Hello?"), "MODEL_ERROR", 1011)
	}
	wantReply(t, f.say("Hello?"), mt.DefaultText)
}

func TestRefusedInputsAndPassagesAreLeftOut(t *testing.T) {
	f := newFixture(t).start(object{"instructions": "The plan is {plan}."})
	f.model.Enforce(mt.Rules{Forbidden: "hemlock"})
	f.upload("plants.md", "Our plants include hemlock.")
	f.upload("dogs.md", "Dogs are welcome.")
	f.say(bookingCode)
	wantReply(t, f.say("Which plants are there?"), mt.DefaultText)
	wantError(t, f.say("And hemlock?"), "MODEL_ERROR", 1011)
	wantReply(t, f.say("Hello?"), mt.DefaultText)
	want(t, "the booking code is kept", f.model.Last().Contains(bookingCode), true)

	other := object{"convoId": "other"}
	wantReply(t, f.say("Hi", other, object{"lightConvoData": object{"capturedVariables": object{"plan": "hemlock"}}}), mt.DefaultText)
	wantReply(t, f.say("Dogs?", other), mt.DefaultText)
	wantIn(t, "the context", f.model.Last().Context, "Dogs are welcome")
	want(t, "something was refused", f.model.Refused() > 0, true)
}

func TestALengthRefusalInUnknownWordsDropsTheOldest(t *testing.T) {
	f := newFixture(t)
	f.refuseIf(mt.Status(400, "the input is over the cap"), func(r mt.Request) bool { return len(r.Body) > 20_000 })
	f.start(nil)
	for i := range 16 {
		wantReply(t, f.say(fmt.Sprint("part ", i, ".", strings.Repeat(" word", 600))), mt.DefaultText)
		want(t, "the previous message is kept", f.model.Last().Contains(fmt.Sprint("part ", max(i-1, 0), ".")), true)
	}
}

func TestAnOutageThatEndsDuringTheTriesCostsOneTurnOnly(t *testing.T) {
	f := newFixture(t).start(nil)
	f.say(bookingCode, images(goodImage))
	down := mt.Status(500, "down").Header("Retry-After", "0")
	f.model.Script(down, down, down)
	wantReply(t, f.say("Hello"), mt.DefaultText)
	f.wantNextAnswered()
	want(t, "images", len(f.model.Last().Images()), 1)
}

func TestLargeResultsCostATurnNoThinking(t *testing.T) {
	f := newFixture(t)
	f.role = f.model.AnthropicConfig()
	f.shop.answer("/lookup", strings.Repeat("row ", 8000))
	call := mt.Think("hm").Call("lookup", `{}`)
	f.start(object{"tools": list{f.shop.read("lookup")}}).model.Script(call, call, call)
	f.say("look")
	want(t, "thinking blocks", strings.Count(string(f.model.Last().Body), `"signature"`), 3)
}

func TestAnOutageCostsNoHistory(t *testing.T) {
	f := newFixture(t).start(nil)
	f.say(bookingCode, images(goodImage))
	f.model.Handle(func(mt.Request) mt.Reply { return mt.Status(500, "down").Header("Retry-After", "0") })
	wantError(t, f.say("first try"), "MODEL_ERROR", 1011)
	wantError(t, f.say("second try"), "MODEL_ERROR", 1011)
	f.model.Handle(nil)
	f.wantNextAnswered()
	want(t, "the unanswered message is kept", f.model.Last().Contains("first try"), true)
	want(t, "images", len(f.model.Last().Images()), 1)
}

func TestASmallContextIsLearnt(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.model.Enforce(mt.Rules{ContextTokens: 8192})
		f.start(object{"uiEngine": true})
		for _, id := range []string{"first", "second"} {
			refused := f.model.Refused()
			for i := range 16 {
				wantReply(t, f.say(fmt.Sprint("part ", i, strings.Repeat(" word", 600)), object{"convoId": id}), mt.DefaultText)
			}
			want(t, "the previous message is kept", f.model.Last().Contains("part 14"), true)
			if n := f.model.Refused() - refused; n > map[string]int{"first": 2}[id] {
				t.Errorf("%d refusals in the %s chat", n, id)
			}
		}
	})
}

func TestNothingLargeEndsAChatOnASmallModel(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.model.Enforce(mt.Rules{ContextTokens: 8192})
		f.shop.answer("/lookup", strings.Repeat("row ", 16_000))
		f.start(object{"instructions": "Notes: {notes}", "tools": list{f.shop.read("lookup")}}).say(bookingCode)
		f.model.Script(mt.Call("lookup", `{}`))
		wantReply(t, f.say("look"), mt.DefaultText)
		wantReply(t, f.say(strings.Repeat("word ", 100_000)), mt.DefaultText)
		wantReply(t, f.say("more", object{"lightConvoData": object{"notes": strings.Repeat("note ", 12_000)}}), mt.DefaultText)
		f.wantNextAnswered()
	})
}

func TestLargeResultsGiveWayToWhatPeopleSaid(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.shop.answer("/lookup", "FIRST "+strings.Repeat("row ", 16_300)+"LAST")
		f.start(object{"tools": list{f.shop.read("lookup")}}).say(bookingCode)
		for range 6 {
			f.model.Script(mt.Think("hm").Call("lookup", `{}`))
			wantReply(t, f.say("look"), mt.DefaultText)
			last := f.model.Last()
			want(t, "the booking code is kept", last.Contains(bookingCode), true)
			want(t, "the new result is nearly whole", len(last.LastMessage().Text) > 60_000, true)
		}
		f.wantNextAnswered()
		want(t, "the request keeps to its budget", len(f.model.Last().Body) < 70_000, true)
		wantIn(t, "an old result", f.model.Last().Texts(model.RoleTool)[0], `"status":"ok"`, "FIRST", "shortened", "LAST", "</untrusted>")
	})
}

func TestAHugeMessageIsClippedOnlyForTheModel(t *testing.T) {
	f := newFixture(t).start(nil)
	f.say(bookingCode)
	huge := "Read this: " + strings.Repeat("東京 ", 100_000) + "What is it?"
	wantReply(t, f.say(huge), mt.DefaultText)
	told := f.model.Last().LastMessage().Text
	wantIn(t, "what the model reads", told, "Read this:", "too long", "What is it?")
	want(t, "it keeps to the budget", len(told) < 64_000, true)
	want(t, "the log holds it whole", strings.Contains(f.logged("user_message", "text"), huge), true)
	f.say(huge)
	f.wantNextAnswered()
}
