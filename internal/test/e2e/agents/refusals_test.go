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
func (w *world) wantNextAnswered() {
	w.t.Helper()
	refused := w.model.Refused()
	wantReply(w.t, w.say("Hello?"), mt.DefaultText)
	want(w.t, "further refusals", w.model.Refused(), refused)
	want(w.t, "the booking code is kept", w.model.Last().Contains(bookingCode), true)
}

func TestARefusedImageIsLeftOut(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.start(nil).say(bookingCode, images(goodImage))
		for _, status := range []int{400, 404, 413, 500} {
			w.model.Enforce(mt.Rules{ImageStatus: status, BadImage: "bad"})
			wantReply(t, w.say("And this?", images(badImage)), mt.DefaultText)
			wantIn(t, "the message", w.model.Last().LastMessage().Text, "And this?", "could not be shown")
			wantReply(t, w.say("Well?"), mt.DefaultText) // a 500 is believed only the second time
			w.wantNextAnswered()
			want(t, "images", fmt.Sprint(w.model.Last().Images()), fmt.Sprint(list{goodImage}))
		}
		w.say("Two more", images(badImage, inlineImage))
		want(t, "images beside a bad link", fmt.Sprint(w.model.Last().Images()), fmt.Sprint(list{goodImage, inlineImage}))
		wantIn(t, "the editors' notes", w.logged("agent_message", "notes"), "answered without the new images", "HTTP 404")
		wantIn(t, "the log", w.logged("user_message", "images"), badImage)

		w.model.Enforce(mt.Rules{ImageStatus: 400, BadImage: "good"}) // its link has expired
		w.say("A new one", images(inlineImage))
		want(t, "images after one has expired", fmt.Sprint(w.model.Last().Images()), fmt.Sprint(list{inlineImage}))
		w.wantNextAnswered()
	})
}

func TestAnthropicRefusesAnHTTPLink(t *testing.T) {
	w := newWorld(t)
	w.role = w.model.AnthropicConfig()
	wantReply(t, w.start(nil).say(bookingCode, images("http://shop.example/a.png")), mt.DefaultText)
	w.wantNextAnswered()
	want(t, "refusals", w.model.Refused(), 1)
}

func TestARefusedMessageFailsOnlyItsOwnTurn(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.model.Enforce(mt.Rules{Forbidden: "hemlock"})
		w.start(nil).say(bookingCode)
		wantError(t, w.say("Tell me about hemlock."), "MODEL_ERROR", 1011)
		wantReply(t, w.say("Never mind."), mt.DefaultText)
		w.wantNextAnswered()
	})
}

func TestARefusedReplyIsLeftOut(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.model.Enforce(mt.Rules{Forbidden: "hemlock"})
		w.start(nil).say(bookingCode)
		w.model.Script(mt.Text("Beware of hemlock."))
		w.say("Any dangers?")
		wantReply(t, w.say("Thanks."), mt.DefaultText)
		w.wantNextAnswered()
	})
}

func TestARefusedResultLeavesItsStatus(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.model.Enforce(mt.Rules{Forbidden: "hemlock"})
		w.shop.answer("/refund", `{"item":"hemlock"}`)
		w.start(object{"tools": list{w.shop.refund()}}).say(bookingCode)
		callID := w.requestRefund(ana)
		watcher := w.watch()
		w.decide(ana, callID, "confirm")
		watcher.Until("error")
		wantReply(t, w.say("Well?"), mt.DefaultText)
		w.wantNextAnswered()
		want(t, "the model knows that the write ran", w.model.Last().Contains("refund: ok"), true)
		want(t, "what is left out", strings.TrimSpace(w.logged("agent_message", "omitted.0.what")), "calls")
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
			w := newWorld(t)
			w.refuseIf(refusal, func(r mt.Request) bool { return r.Contains("hemlock") })
			w.start(nil).say(bookingCode)
			wantError(t, w.say("hemlock"), "MODEL_ERROR", 1011)
			wantReply(t, w.say("Sorry."), mt.DefaultText)
			wantReply(t, w.say("Truly."), mt.DefaultText)
			requests := len(w.model.Requests())
			w.wantNextAnswered()
			want(t, "requests in a later turn", len(w.model.Requests())-requests, 1)
		})
	}
}

func (w *world) refuseIf(refusal mt.Reply, refused func(mt.Request) bool) {
	w.model.Handle(func(r mt.Request) mt.Reply {
		if refused(r) {
			return refusal.Header("Retry-After", "0")
		}
		return mt.Text(mt.DefaultText)
	})
}

func TestAFilterThatStopsEveryReplyClearsTheHistory(t *testing.T) {
	w := newWorld(t)
	w.refuseIf(mt.Text("Well").EndsWith("content_filter"), func(r mt.Request) bool { return r.Contains("hemlock") })
	w.start(nil).model.Script(mt.Text("Beware of hemlock."))
	w.say("Any dangers?")
	for range 3 {
		wantError(t, w.say("Hello?"), "MODEL_ERROR", 1011)
	}
	wantReply(t, w.say("Hello?"), mt.DefaultText)
}

func TestRefusedInputsAndPassagesAreLeftOut(t *testing.T) {
	w := newWorld(t).start(object{"instructions": "The plan is {plan}."})
	w.model.Enforce(mt.Rules{Forbidden: "hemlock"})
	w.upload("plants.md", "Our plants include hemlock.")
	w.upload("dogs.md", "Dogs are welcome.")
	w.say(bookingCode)
	wantReply(t, w.say("Which plants are there?"), mt.DefaultText)
	wantError(t, w.say("And hemlock?"), "MODEL_ERROR", 1011)
	wantReply(t, w.say("Hello?"), mt.DefaultText)
	want(t, "the booking code is kept", w.model.Last().Contains(bookingCode), true)

	other := object{"convoId": "other"}
	wantReply(t, w.say("Hi", other, object{"lightConvoData": object{"capturedVariables": object{"plan": "hemlock"}}}), mt.DefaultText)
	wantReply(t, w.say("Dogs?", other), mt.DefaultText)
	wantIn(t, "the context", w.model.Last().Context, "Dogs are welcome")
	want(t, "something was refused", w.model.Refused() > 0, true)
}

func TestALengthRefusalInUnknownWordsDropsTheOldest(t *testing.T) {
	w := newWorld(t)
	w.refuseIf(mt.Status(400, "the input is over the cap"), func(r mt.Request) bool { return len(r.Body) > 20_000 })
	w.start(nil)
	for i := range 16 {
		wantReply(t, w.say(fmt.Sprint("part ", i, ".", strings.Repeat(" word", 600))), mt.DefaultText)
		want(t, "the previous message is kept", w.model.Last().Contains(fmt.Sprint("part ", max(i-1, 0), ".")), true)
	}
}

func TestAnOutageThatEndsDuringTheTriesCostsOneTurnOnly(t *testing.T) {
	w := newWorld(t).start(nil)
	w.say(bookingCode, images(goodImage))
	down := mt.Status(500, "down").Header("Retry-After", "0")
	w.model.Script(down, down, down)
	wantReply(t, w.say("Hello"), mt.DefaultText)
	w.wantNextAnswered()
	want(t, "images", len(w.model.Last().Images()), 1)
}

func TestLargeResultsCostATurnNoThinking(t *testing.T) {
	w := newWorld(t)
	w.role = w.model.AnthropicConfig()
	w.shop.answer("/lookup", strings.Repeat("row ", 8000))
	call := mt.Think("hm").Call("lookup", `{}`)
	w.start(object{"tools": list{w.shop.read("lookup")}}).model.Script(call, call, call)
	w.say("look")
	want(t, "thinking blocks", strings.Count(string(w.model.Last().Body), `"signature"`), 3)
}

func TestAnOutageCostsNoHistory(t *testing.T) {
	w := newWorld(t).start(nil)
	w.say(bookingCode, images(goodImage))
	w.model.Handle(func(mt.Request) mt.Reply { return mt.Status(500, "down").Header("Retry-After", "0") })
	wantError(t, w.say("first try"), "MODEL_ERROR", 1011)
	wantError(t, w.say("second try"), "MODEL_ERROR", 1011)
	w.model.Handle(nil)
	w.wantNextAnswered()
	want(t, "the unanswered message is kept", w.model.Last().Contains("first try"), true)
	want(t, "images", len(w.model.Last().Images()), 1)
}

func TestASmallContextIsLearnt(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.model.Enforce(mt.Rules{ContextTokens: 8192})
		w.start(object{"uiEngine": true})
		for _, id := range []string{"first", "second"} {
			refused := w.model.Refused()
			for i := range 16 {
				wantReply(t, w.say(fmt.Sprint("part ", i, strings.Repeat(" word", 600)), object{"convoId": id}), mt.DefaultText)
			}
			want(t, "the previous message is kept", w.model.Last().Contains("part 14"), true)
			if n := w.model.Refused() - refused; n > map[string]int{"first": 2}[id] {
				t.Errorf("%d refusals in the %s chat", n, id)
			}
		}
	})
}

func TestNothingLargeEndsAChatOnASmallModel(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.model.Enforce(mt.Rules{ContextTokens: 8192})
		w.shop.answer("/lookup", strings.Repeat("row ", 16_000))
		w.start(object{"instructions": "Notes: {notes}", "tools": list{w.shop.read("lookup")}}).say(bookingCode)
		w.model.Script(mt.Call("lookup", `{}`))
		wantReply(t, w.say("look"), mt.DefaultText)
		wantReply(t, w.say(strings.Repeat("word ", 100_000)), mt.DefaultText)
		wantReply(t, w.say("more", object{"lightConvoData": object{"notes": strings.Repeat("note ", 12_000)}}), mt.DefaultText)
		w.wantNextAnswered()
	})
}

func TestLargeResultsGiveWayToWhatPeopleSaid(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.shop.answer("/lookup", "FIRST "+strings.Repeat("row ", 16_300)+"LAST")
		w.start(object{"tools": list{w.shop.read("lookup")}}).say(bookingCode)
		for range 6 {
			w.model.Script(mt.Think("hm").Call("lookup", `{}`))
			wantReply(t, w.say("look"), mt.DefaultText)
			last := w.model.Last()
			want(t, "the booking code is kept", last.Contains(bookingCode), true)
			want(t, "the new result is nearly whole", len(last.LastMessage().Text) > 60_000, true)
		}
		w.wantNextAnswered()
		want(t, "the request keeps to its budget", len(w.model.Last().Body) < 70_000, true)
		wantIn(t, "an old result", w.model.Last().Texts(model.RoleTool)[0], `"status":"ok"`, "FIRST", "shortened", "LAST", "</untrusted>")
	})
}

func TestAHugeMessageIsClippedOnlyForTheModel(t *testing.T) {
	w := newWorld(t).start(nil)
	w.say(bookingCode)
	huge := "Read this: " + strings.Repeat("東京 ", 100_000) + "What is it?"
	wantReply(t, w.say(huge), mt.DefaultText)
	told := w.model.Last().LastMessage().Text
	wantIn(t, "what the model reads", told, "Read this:", "too long", "What is it?")
	want(t, "it keeps to the budget", len(told) < 64_000, true)
	want(t, "the log holds it whole", strings.Contains(w.logged("user_message", "text"), huge), true)
	w.say(huge)
	w.wantNextAnswered()
}
