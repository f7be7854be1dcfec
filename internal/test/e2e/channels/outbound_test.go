package channels

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/channels/channeltest"
	"github.com/turnway/turnway/internal/channels/whatsapp/whatsapptest"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func sizes(n int) (labels []string) {
	for i := range n {
		labels = append(labels, fmt.Sprint("Size ", 30+i))
	}
	return labels
}

func TestWhatsAppIsSentWhatTheRenderRouteShows(t *testing.T) {
	s := startShop(t)
	long := strings.Repeat("word ", 219) + "words"
	s.model.Script(
		answer(say("Three"), offer(sizes(3)...)), answer(say("Four"), offer(sizes(4)...)), answer(say(long), offer(sizes(2)...)),
		answer(say("Eleven"), offer(sizes(11)...)), answer(say("***Today*** only: **https://shop.example/sale**")),
	)
	for _, sent := range []int{1, 2, 4, 5, 6} {
		s.whatsApp("11")
		s.meta.Await(t, sent)
	}
	sent := s.meta.Sent()
	s.equal(sent[0].Request.Get("interactive.action.buttons.#").Int(), int64(3))
	s.equal(sent[1].Request.Get("interactive.action.sections.0.rows.#").Int(), int64(4))
	s.equal(sent[2].Request.Get("text.body").Str, long)
	s.equal(sent[3].Request.Get("interactive.action.buttons.#").Int(), int64(2))
	s.equal(s.lastPrompt(), "I choose Size 40")
	s.equal(sent[5].Text, "*_Today_* only: https://shop.example/sale")

	var shown []gt.JSON
	for _, e := range s.events("agent_message") {
		body := `{"channel":"whatsapp","turn":` + e.Get("data.turn") + `}`
		shown = append(shown, s.node.Must(t, key, "POST /agents/shop/render", body).List("messages")...)
	}
	s.equal(column(shown, "text"), texts(sent))
	s.equal(s.node.API(t, key, "POST /agents/shop/render", gt.Object{"channel": "fax", "turn": gt.Object{}}).Status, 400)
	s.equal(s.node.API(t, "", "POST /agents/shop/render", nil).Status, 401)
}

func TestStatusesOnlyMoveForward(t *testing.T) {
	s := startShop(t)
	s.whatsApp("hi")
	s.awaitDeliveries("accepted")
	for _, status := range []string{"read", "sent", "delivered", "read"} {
		s.deliver(whatsapptest.Status(s.meta.Await(t, 1), status, 0))
	}
	s.deliver(whatsapptest.Status(channeltest.Sent{ID: "wamid.other", To: "15550199"}, "read", 0))
	s.awaitDeliveries("accepted", "read")
	s.equal(len(s.events("turn_started")), 1)
}

func TestALateFailureIsLoggedAndNotRetried(t *testing.T) {
	s := startShop(t)
	s.whatsApp("hi")
	s.awaitDeliveries("accepted")
	s.deliver(whatsapptest.Status(s.meta.Await(t, 1), "failed", 131047))
	s.reply("Next")
	failure := s.awaitDeliveries("accepted", "failed", "accepted")[1]
	s.equal(failure.Int("data.code"), 131047)
	s.equal(failure.Int("data.of"), s.events("agent_message")[0].Int("seq"))
	s.equal(s.meta.Attempts(), 2)

	s.sms("hi")
	id := s.twilio.Await(t, 1).ID
	s.awaitDeliveries("accepted")
	report := url.Values{"MessageSid": {id}, "MessageStatus": {"undelivered"}, "ErrorCode": {"30003"}}
	s.twilio.Deliver(t, s.node.URL+"/channels/sms", report)
	s.equal(s.awaitDeliveries("accepted", "failed")[1].Int("data.code"), 30003)
}

// overtake reports a message delivered while a send has yet to be answered.
func (s *shop) overtake(which func(sending channeltest.Sent) channeltest.Sent) func(channeltest.Sent) {
	var posting sync.WaitGroup
	s.Cleanup(posting.Wait)
	return func(m channeltest.Sent) {
		posting.Go(func() {
			s.equal(s.meta.Deliver(s, s.node.URL+"/channels/wa", whatsapptest.Status(which(m), "delivered", 0)).Status, 200)
		})
		time.Sleep(300 * time.Millisecond) // a head start; the outcome is the same without it
	}
}

func TestTheStatusOfAnUnknownSendDoesNotHideTheNextOnesFailure(t *testing.T) {
	s := startShop(t)
	s.model.Script(answer(say("One"), say("Two")))
	first := func(channeltest.Sent) channeltest.Sent { return s.meta.Sent()[0] }
	s.meta.Script(channeltest.Answer{Drop: true}, channeltest.Answer{Before: s.overtake(first), Status: 400, Code: 131026})
	s.whatsApp("hi")
	s.awaitDeliveries("unknown", "failed")
}

func TestAMessageWaitsForTheOneBeforeIt(t *testing.T) {
	s := startShop(t, gt.Object{"orderWait": "1h"})
	s.model.Script(answer(say("One"), say("Two"), say("Three")))
	s.meta.Script(channeltest.Answer{}, channeltest.Answer{Before: s.overtake(func(m channeltest.Sent) channeltest.Sent { return m })})
	s.whatsApp("hi")
	s.awaitDeliveries("accepted")
	s.deliver(whatsapptest.Status(s.meta.Await(t, 1), "sent", 0))
	s.equal(texts(s.meta.Sent()), "One")
	s.deliver(whatsapptest.Status(s.meta.Await(t, 1), "delivered", 0))
	s.equal(column(s.awaitDeliveries("accepted", "sent", "delivered", "accepted", "delivered", "accepted"), "data.part"), "1|1|1|2|2|3")
	s.equal(texts(s.meta.Sent()), "One|Two|Three")
}

func TestOnlySafeRefusalsAreRetried(t *testing.T) {
	for name, c := range map[string]struct {
		sms      bool
		answer   channeltest.Answer
		statuses string
	}{
		"Meta's rate limit":    {false, channeltest.Answer{Status: 400, Code: 131056}, "retrying accepted accepted"},
		"Meta's outage":        {false, channeltest.Answer{Status: 503, Code: 131016}, "retrying accepted accepted"},
		"undeliverable":        {false, channeltest.Answer{Status: 400, Code: 131026}, "failed accepted"},
		"an expired token":     {false, channeltest.Answer{Status: 401, Code: 190}, "failed accepted"},
		"a cut connection":     {false, channeltest.Answer{Drop: true}, "unknown accepted"},
		"Twilio's rate limit":  {true, channeltest.Answer{Status: 429, Code: 20429}, "retrying accepted accepted"},
		"Twilio's 500":         {true, channeltest.Answer{Status: 500, Code: 20500}, "unknown accepted"},
		"Twilio knows of STOP": {true, channeltest.Answer{Status: 400, Code: 21610}, "failed suppressed"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startShop(t)
			mock := &s.meta.Mock
			write := s.whatsApp
			if c.sms {
				mock = &s.twilio.Mock
				write = s.sms
			}
			mock.Script(c.answer)
			write("help")
			s.reply("Second")
			s.awaitDeliveries(strings.Fields(c.statuses)...)
			s.equal(mock.Attempts(), 1+strings.Count(c.statuses, "accepted"))
			if sent := mock.Sent(); len(sent) > 0 {
				s.equal(sent[len(sent)-1].Text, "Second")
			}
		})
	}
}

func TestOutsideTheWindow(t *testing.T) {
	writeLongAgo := func(s *shop) {
		m := whatsapptest.Text("old", ada, "hi")
		m["timestamp"] = fmt.Sprint(time.Now().Add(-25 * time.Hour).Unix())
		s.model.Script(answer(say("It has\nshipped."), say("Bye.")))
		s.deliver(m)
	}
	t.Run("the template goes", func(t *testing.T) {
		s := startShop(t, gt.Object{"template": gt.Object{"name": "news", "language": "en_US", "withText": true}})
		writeLongAgo(s)
		s.equal(s.awaitDeliveries("accepted")[0].Text("data.template"), "news")
		s.equal(s.meta.Await(t, 1).Request.Get("template.components.0.parameters.0.text").Str, "It has shipped. Bye.")
		s.whatsApp("thanks")
		s.equal(s.meta.Await(t, 2).Text, modeltest.DefaultText)
	})
	t.Run("or the failure is logged", func(t *testing.T) {
		s := startShop(t)
		writeLongAgo(s)
		s.equal(s.awaitDeliveries("failed", "failed")[0].Int("data.code"), 131047)
	})
}

func TestAFailedTurnSendsTheFallbackAndNoFragment(t *testing.T) {
	s := startShop(t)
	s.model.Script(modeltest.Text("Half a sent").Error("overloaded"))
	s.sms("hi")
	s.equal(s.twilio.Await(t, 1).Text, "Try later.")
}
