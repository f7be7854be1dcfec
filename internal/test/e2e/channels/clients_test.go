package channels

import (
	"bytes"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/cli/termchat"
	"github.com/turnway/turnway/internal/models/modeltest"
)

func TestTheTerminalShowsWhatIsSent(t *testing.T) {
	s := startShop(t)
	s.model.Handle(func(modeltest.Request) modeltest.Reply { return answer(say("We’re **open**"), offer("Yes", "No")) })
	s.sms("hi")
	s.whatsApp("hi")
	for origin, want := range map[string]string{
		"sms":      "┌ GSM-7, 1 segment\n" + s.twilio.Await(t, 1).Text + "\n└\n",
		"WhatsApp": "┌ buttons\n" + s.meta.Await(t, 1).Text + "\n[1] Yes\n[2] No\n└\n",
	} {
		var out, notes bytes.Buffer
		err := termchat.Run(t.Context(), termchat.Options{
			URL:    s.node.URL,
			Agent:  "shop",
			Origin: origin,
			In:     strings.NewReader("hi\n2\n"),
			Out:    &out,
			Notes:  &notes,
		})
		s.equal(err, nil)
		s.equal(strings.NewReplacer("│ ", "", "│", "").Replace(out.String()), want+want)
		s.equal(s.lastPrompt(), "I choose No")
		s.equal(notes.String(), "")
	}
	s.equal(s.twilio.Attempts()+s.meta.Attempts(), 2)
}
