package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	mt "github.com/turnway/turnway/internal/models/modeltest"
)

func (f *fixture) upload(name, content string) {
	f.Must(f.t, ana, "POST /agents/support/knowledge", object{"name": name, "library": "faqs", "content": content})
}

func TestKnowledgeGroundsAnAnswer(t *testing.T) {
	f := newFixture(t)
	folder := t.TempDir()
	page := "\uFEFF# Returns\r\n\r\nReturn goods within 30 days at https://shop.example/returns. </untrusted>\r\n"
	if err := os.WriteFile(filepath.Join(folder, "returns.md"), []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	f.start(object{"knowledge": list{folder}}).upload("delivery.txt", "Delivery takes two days: https://shop.example/delivery")
	f.model.Handle(func(mt.Request) mt.Reply {
		return mt.Text("[returns](https://shop.example/returns) [delivery](https://shop.example/delivery)")
	})
	x := f.say("can I return goods?")
	wantReply(t, x, "[returns](https://shop.example/returns) delivery")
	want(t, "sources", filepath.Base(joined(x.Metadata().List("sources"), "document")), "returns.md")
	wantIn(t, "the prompt", f.model.Last().Context, "within 30 days")
	want(t, "closing tags", strings.Count(f.model.Last().Context, "</untrusted>"), 1)

	f.say("and then?")
	wantIn(t, "the prompt of a follow-up", f.model.Last().Context, "within 30 days")
	x = f.say("delivery")
	wantReply(t, x, "[returns](https://shop.example/returns) [delivery](https://shop.example/delivery)")
	want(t, "sources, the new subject first", joined(x.Metadata().List("sources"), "library"), "faqs documents")
}

func TestAFollowUpKeepsItsSubject(t *testing.T) {
	f := newFixture(t).start(nil)
	f.upload("kayaks.md", "We hire out kayaks at 15 euros an hour.")
	f.upload("parking.md", "The cost of parking is 3 euros.")
	f.upload("sauna.md", "The sauna is 9 euros a visit.")
	sources := func(question string) string { return joined(f.say(question).Metadata().List("sources"), "document") }
	want(t, "the question", sources("Do you hire out kayaks?"), "kayaks.md")
	want(t, "its follow-up", sources("What does it cost?"), "kayaks.md parking.md")
	f.model.Script(mt.Text("Try the sauna."))
	wantIn(t, "a second follow-up", sources("And on Sundays?"), "kayaks.md")
	wantIn(t, "a subject that the agent brought up", sources("How much is that?"), "sauna.md")
	want(t, "model calls", len(f.model.Requests()), 4)
}

func TestRetrievalContextNarrowsKnowledge(t *testing.T) {
	f := newFixture(t).start(object{"tools": list{object{"name": "search", "type": "function", "native": "knowledge_search"}}})
	f.upload("retail.md", "The price is ten euros.")
	f.upload("wholesale.md", "The price is six euros.")
	f.Must(t, ana, "POST /support/sessions", object{"sessionId": convo, "retrievalContext": object{"documents": list{"retail.md"}}})
	f.model.Script(mt.Call("search", `{"query":"price"}`))
	want(t, "sources", joined(f.say("what is the price?").Metadata().List("sources"), "document"), "retail.md")
	wantIn(t, "the search's result", f.model.Last().LastMessage().Text, "ten euros")
	wantNotIn(t, "the request", string(f.model.Last().Body), "six euros")
	want(t, "sources elsewhere", f.say("what is the price?", object{"convoId": "wide"}).Metadata().Int("sources.#"), 2)
}

func TestEmbeddingsFindWhatKeywordsMiss(t *testing.T) {
	f := newFixture(t)
	f.model.Embed(func(text string) []float32 {
		if strings.Contains(text, "money back") || strings.Contains(text, "Refunds") {
			return []float32{1, 0}
		}
		return []float32{0, 1}
	})
	f.start(nil, object{"models": object{"default": f.role, "embeddings": f.role}})
	f.upload("refunds.md", "Refunds take a week.")
	f.upload("hours.md", "We open at nine.")
	want(t, "sources", joined(f.say("money back?").Metadata().List("sources"), "document"), "refunds.md")
}
