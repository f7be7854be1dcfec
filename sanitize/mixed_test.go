package sanitize_test

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/turnway/turnway/sanitize"
)

func TestMarkdownAndMessagesFollowOneAnother(t *testing.T) {
	card := message("cardV2", `{"title":"Mug"}`)
	turn := sanitize.NewTurn(policy(""), turnOptions)
	if !turn.WriteMarkdown("Here ") {
		t.Error("Markdown is held back as a preamble would be")
	}
	turn.WriteMarkdown("it is.")
	turn.AddMessage([]byte(card))
	turn.WriteMarkdown(card)
	turn.Finish()
	sameJSON(t, items(t, string(turn.AppendSnapshot(nil))), list(text("Here it is."), card, text(card)))
}

func TestAddMessageTakesOneMessageOnly(t *testing.T) {
	for given, rule := range map[string]string{
		`words`:                 "wrong_shape",
		`{"type":"text"}`:       "wrong_shape",
		list(text("a")):         "wrong_shape",
		text("a") + text("b"):   "wrong_shape",
		message("script", `{}`): "unknown_type",
	} {
		turn := sanitize.NewTurn(policy(""), turnOptions)
		turn.AddMessage([]byte(given))
		if drops := turn.Drops(); !turn.Empty() || len(drops) != 1 || drops[0].Rule != rule {
			t.Errorf("%s gave %s and %v, want only %s", given, turn.AppendSnapshot(nil), drops, rule)
		}
	}
}

func TestMixedOutputKeepsEveryPromise(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	outputs := sampleOutputs()
	channels := sanitize.Channels()
	for range 300 {
		p := policy(channels[random.IntN(len(channels))].Name())
		inTokens := sanitize.NewTurn(p, turnOptions)
		atOnce := sanitize.NewTurn(p, turnOptions)
		all := ""
		for range 1 + random.IntN(3) {
			output := outputs[random.IntN(len(outputs))]
			all += output
			var messages []json.RawMessage
			if json.Unmarshal([]byte(output), &messages) == nil && random.IntN(2) == 0 {
				for _, m := range messages {
					inTokens.AddMessage(m)
					atOnce.AddMessage(m)
				}
				continue
			}
			atOnce.WriteMarkdown(output)
			for _, token := range pieces(output, 1+random.IntN(9)) {
				inTokens.WriteMarkdown(token)
			}
			checkSnapshot(t, p, all, string(inTokens.AppendSnapshot(nil)))
		}

		inTokens.Finish()
		atOnce.Finish()
		snapshot := string(inTokens.AppendSnapshot(nil))
		checkSnapshot(t, p, all, snapshot)
		if whole := string(atOnce.AppendSnapshot(nil)); snapshot != whole {
			t.Fatalf("%q in tokens:\n got %s\nwant %s", all, snapshot, whole)
		}
	}
}
