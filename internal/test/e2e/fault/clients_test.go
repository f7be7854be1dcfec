//go:build unix

package fault

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// A user talks in one session through any node, and confirms its own refunds.
type user struct {
	*fixture
	session string
	random  *rand.Rand
	watcher *watcher
	tries   int
	// What the nodes acknowledged: mids, and the call ids of confirms.
	sent      []string
	confirmed sync.Map
}

func newUser(f *fixture, session string, random, watchersRandom *rand.Rand) *user {
	f.nodes[0].Must(f.t, key, "POST /support/sessions", object{"sessionId": session})
	return &user{
		fixture: f,
		session: session,
		random:  random,
		watcher: &watcher{fixture: f, session: session, random: watchersRandom},
	}
}

// call reports whether a route succeeded. An outage is the only excuse.
func (u *user) call(n *gt.Process, method, path string, body any) (gt.JSON, bool) {
	response, err := n.TryAPI(u.t, key, method+" /support/sessions/"+u.session+path, body)
	if err == nil && response.Status >= 300 && response.Status != http.StatusServiceUnavailable {
		u.t.Errorf("%s %s%s: %d %s", method, u.session, path, response.Status, response.Body)
	}
	return response.Body, err == nil && response.Status < 300
}

func (u *user) talk(ctx context.Context) {
	for i := 0; ctx.Err() == nil; i++ {
		mid := "m" + strconv.Itoa(i)
		text := []string{"hello", "hello", "a refund, please"}[u.random.IntN(3)]
		send := []func(mid, text string) bool{u.post, u.interact, u.interact}[u.random.IntN(3)]
		for acknowledged := false; !acknowledged && ctx.Err() == nil; time.Sleep(u.pause) {
			acknowledged = send(mid, text)
			if acknowledged {
				u.sent = append(u.sent, mid)
			}
		}
		u.confirmAll()
	}
}

func (u *user) post(mid, text string) bool {
	return u.postTo(u.anyNode(u.random), mid, text)
}

func (u *user) postTo(n *gt.Process, mid, text string) bool {
	_, ok := u.call(n, "POST", "/events", object{"type": "user_message", "data": object{"text": text, "mid": mid}})
	return ok
}

// tryNode sends one new message through a node, and reports whether it was acknowledged.
// It is for a user that does not talk.
func (u *user) tryNode(n *gt.Process) bool {
	u.tries++
	mid := "try" + strconv.Itoa(u.tries)
	acknowledged := u.postTo(n, mid, "hello")
	if acknowledged {
		u.sent = append(u.sent, mid)
	}
	return acknowledged
}

// interact takes any of the reply as the acknowledgement.
func (u *user) interact(mid, text string) bool {
	s, _, err := u.anyNode(u.random).TryDial(u.t, "/interact", nil)
	if err != nil {
		return false
	}
	defer func() { _ = s.CloseNow() }()
	s.Send(object{
		"token":          key,
		"agentId":        "support",
		"convoId":        u.session,
		"prompt":         text,
		"actionMetadata": object{"mid": mid},
	})
	x := s.Drain()
	// INTERNAL ends a turn that lost three nodes; checkMessages allows no other.
	if code := x.ErrorCode(); code != "" && code != "UNAVAILABLE" && code != "RESTARTING" && code != "INTERNAL" {
		u.t.Errorf("%s, %s: %s", u.session, mid, x.Last("error"))
	}
	return x.Last("chunk") != "" || x.Metadata() != ""
}

// confirmAll confirms each open review on two nodes at once, and returns the state it found.
func (u *user) confirmAll() string {
	session, _ := u.call(u.anyNode(u.random), "GET", "", nil)
	var confirming sync.WaitGroup
	for _, review := range session.List("pendingReviews") {
		for _, n := range []*gt.Process{u.anyNode(u.random), u.anyNode(u.random)} {
			confirming.Go(func() {
				if _, ok := u.call(n, "POST", "/toolCalls/"+review.Text("callId")+"/confirm", nil); ok {
					u.confirmed.Store(review.Text("callId"), true)
				}
			})
		}
	}
	confirming.Wait()
	return session.Text("state")
}

// settle returns the log, once the session is at rest and its watcher is up to date.
func (u *user) settle() []gt.JSON {
	testenv.EventuallyEvery(u.t, pollInterval, u.session+" to come to rest", func() bool {
		return u.confirmAll() == "awaiting_input"
	})
	log := u.nodes[0].Events(u.t, key, "support", u.session)
	testenv.Eventually(u.t, "the watcher of "+u.session, func() bool { return int(u.watcher.seq.Load()) >= len(log) })
	return log
}

// A watcher follows one session and resumes on another node when its own fails.
// Without a session it follows the agent, and starts afresh each time.
type watcher struct {
	*fixture
	session string
	random  *rand.Rand
	seen    []gt.JSON // event frames
	seq     atomic.Int64
}

func (w *watcher) watch(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(w.pause) {
		if s, _, err := w.anyNode(w.random).TryDial(w.t, "/watch", nil); err == nil {
			w.read(ctx, s)
			_ = s.CloseNow()
		}
	}
}

func (w *watcher) read(ctx context.Context, s *gt.Socket) {
	s.Send(object{"type": "subscribe", "token": key, "agentId": "support", "sessionId": w.session, "after": w.seq.Load()})
	last := map[string]int{}
	ended := map[string]bool{}
	if w.session != "" {
		last[w.session] = int(w.seq.Load())
	}
	for {
		_, data, err := s.Read(ctx)
		if err != nil {
			return
		}
		switch frame := gt.JSON(data); frame.Type() {
		case "error":
			if code := frame.Text("error.code"); code != "UNAVAILABLE" && code != "RESTARTING" {
				w.t.Errorf("the watcher of %q got %s", w.session, frame)
			}
			return
		case "live":
			if ended[frame.Text("turnId")] {
				w.t.Errorf("a live frame followed its turn's end: %s", frame)
			}
		case "event":
			session := frame.Text("sessionId")
			seq := frame.Int("event.seq")
			if before, known := last[session]; known && seq != before+1 {
				w.t.Errorf("the watcher of %q got event %d of %s after %d", w.session, seq, session, before)
			}
			last[session] = seq
			w.seen = append(w.seen, frame)
			w.seq.Store(int64(seq))
			if endsTurn(frame.Get("event")) {
				ended[frame.Text("event.data.turnId")] = true
			}
		}
	}
}
