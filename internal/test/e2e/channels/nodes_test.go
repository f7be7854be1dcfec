package channels

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/turnway/turnway/internal/channels/channeltest"
	"github.com/turnway/turnway/internal/channels/whatsapp/whatsapptest"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestTwoNodesTakeAMessageOnceAndSendInOrder(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		s := newShop(t)
		s.setup.Database = fresh(t)
		s.setup.Redis = redis.URL()
		nodes := []*gt.Node{s.start().node, s.start().node}
		var items []gt.Object
		for _, label := range sizes(12) {
			items = append(items, say(label))
		}
		s.model.Script(answer(items...))
		message := whatsapptest.Text("same", ada, "hi")
		var posting sync.WaitGroup
		for i := range 8 {
			posting.Go(func() { s.equal(s.meta.Deliver(t, nodes[i%2].URL+"/channels/wa", message).Status, 200) })
		}
		posting.Wait()
		s.awaitDeliveries(strings.Fields(strings.Repeat("accepted ", 12))...)
		s.equal(texts(s.meta.Sent()), strings.Join(sizes(12), "|"))
		s.equal(len(s.events("user_message")), 1)

		s.deliver(whatsapptest.Status(s.meta.Await(t, 1), "read", 0), whatsapptest.Text("stop", ada, "STOP"))
		s.equal(s.events("delivery")[12].Text("data.status"), "read")
		s.meta.Await(t, 13)
		s.node.Must(t, key, "DELETE /shop/sessions/"+s.session(), nil)
	})
}

func TestAKilledNode(t *testing.T) {
	t.Parallel()
	binary := gt.Build(t)
	// start returns the shop, its process, and a statement runner for its database.
	start := func(t *testing.T) (*shop, *gt.Process, func(string) bool) {
		s := newShop(t)
		process := gt.StartProcess(t, binary, s.setup)
		s.node = &process.Node
		database := testenv.OpenDB(t, s.setup.Database)
		return s, process, func(statement string) bool {
			changed, err := database.Exec(t.Context(), statement)
			return err == nil && changed > 0
		}
	}

	t.Run("between commit and send delivers after its restart", func(t *testing.T) {
		s, process, changes := start(t)
		gate := modeltest.NewGate()
		s.model.Script(modeltest.Wait(gate).Text("It has shipped."))
		message := whatsapptest.Text("same", ada, "where is it?")
		s.deliver(message)
		gate.AwaitReached(t)
		s.deliver(message)
		// A finished row that is not due holds the reply in the outbox.
		s.equal(changes(`INSERT INTO outbox (session, seq, part, due_at) SELECT id, 1, 2, 9e15 FROM sessions`), true)
		gate.Release()
		testenv.Eventually(t, "the reply's commit", func() bool { return len(s.events("agent_message")) == 1 })
		process.Stop(os.Kill)
		s.equal(s.meta.Attempts(), 0)

		s.equal(changes(`DELETE FROM outbox WHERE seq = 1`), true)
		process.Start()
		s.deliver(message)
		s.awaitDeliveries("accepted")
		s.equal(texts(s.meta.Sent()), "It has shipped.")
		s.equal(len(s.events("turn_started")), 1)
	})

	t.Run("during a send does not repeat it", func(t *testing.T) {
		s, process, changes := start(t)
		killed := make(chan struct{})
		s.model.Script(answer(say("One"), say("Two")))
		s.twilio.Script(channeltest.Answer{Before: func(channeltest.Sent) { <-killed }})
		s.sms("hi")
		s.twilio.Await(t, 1)
		process.Stop(os.Kill)
		close(killed)
		s.equal(changes(`UPDATE outbox SET due_at = 0 WHERE sending = 1`), true) // as its claim runs out
		process.Start()
		s.reply("Three")
		s.awaitDeliveries("unknown", "accepted")
		s.equal(texts(s.twilio.Sent()), "One\n\nTwo|Three")
	})
}
