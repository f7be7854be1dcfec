package channels

import (
	"testing"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/remoteagent/remotetest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func TestARemoteAgentAnswersOnWhatsApp(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	remote := remotetest.Start(t, "ai-sdk")
	s.setup.Config["agents"].([]gt.Object)[0]["remote"] = remote.Config()
	s.start()
	remote.Script(
		remotetest.Text("Which **size**?").UI("a", string(jsonx.Must(offer("Small", "Large")))),
		remotetest.Text("I will ask.").Call("c1", "order", `{}`).Approval("a1", "c1"),
		remotetest.Text("It is ordered."),
	)

	s.whatsApp("A mug, please")
	question := s.meta.Await(t, 1)
	s.equal(question.Request.Get("interactive.body.text").Str, "Which *size*?")
	s.equal(question.Request.Get("interactive.action.buttons.#").Int(), int64(2))
	s.equal(remote.Last().Caller().Text("channel"), "whatsapp")

	s.whatsApp("Large")
	s.equal(s.meta.Await(t, 2).Text, "I will ask.")
	callID := s.events("review_request")[0].Text("data.callId")
	s.node.Must(t, key, "POST /shop/sessions/"+s.session()+"/toolCalls/"+callID+"/confirm", nil)
	s.equal(s.meta.Await(t, 3).Text, "It is ordered.")
}
