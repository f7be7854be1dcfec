package api

import (
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func TestLosingARightEndsWhatIsOpen(t *testing.T) {
	t.Parallel()
	const desk = "/desk/sessions/" + chat
	share := func(sharing object) func(*site, string) {
		return func(s *site, _ string) { s.call(200, ana, "PATCH /agents/desk", object{"sharing": sharing}) }
	}
	for name, test := range map[string]struct {
		user, code string
		withdraw   func(s *site, keyID string)
	}{
		"a revoked key":     {"ed", "UNAUTHORIZED", func(s *site, id string) { s.call(204, root, "DELETE /keys/"+id, nil) }},
		"an editor's share": {"ed", "NOT_FOUND", share(object{"editors": nil})},
		"a viewer's share":  {"vi", "NOT_FOUND", share(object{"viewers": nil})},
		"a deleted agent":   {"vi", "NOT_FOUND", func(s *site, _ string) { s.call(204, ana, "DELETE /agents/desk", nil) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.call(201, ana, "POST /agents", s.agent("desk"))
			made := s.call(201, root, "POST /keys", object{"user": test.user})
			key := made.Text("key")
			running, _ := s.hold(key, toAgent("desk"))
			one := s.watch(key, "desk", chat)
			all := s.watch(key, "desk", "")
			events := s.listen(bearer(key), desk+"/events")
			s.say(ana, ask("Hi"))
			one.Send(subscription("shop", chat, token(ana)))
			one.Until("subscribed")

			test.withdraw(s, made.Text("id"))
			wantFailure(t, running.Drain(), 1008, test.code)
			wantAt(t, one.Until("error"), "error.code", test.code, "agentId", "desk", "sessionId", chat)
			wantAt(t, all.Until("error"), "error.code", test.code, "agentId", "desk")
			wantAt(t, events.end(), "error.code", test.code)

			s.call(200, ana, "POST"+at+"/takeover", nil)
			wantAt(t, one.Until("takeover"), "agentId", "shop")
		})
	}

	t.Run("an editor who becomes a viewer", func(t *testing.T) {
		s := newSite(t)
		s.call(201, ana, "POST /agents", s.agent("desk"))
		s.say(vi, ask("Hi", toAgent("desk")))
		one := s.watch(ed, "desk", chat)
		all := s.watch(ed, "desk", "")
		share(object{"editors": nil, "viewers": []string{"ed", "vi"}})(s, "")
		wantAt(t, one.Until("error"), "error.code", "NOT_FOUND")
		// A second change, so that a whole round of checks has passed since the first.
		other := s.watch(vi, "desk", chat)
		share(object{"viewers": []string{"ed"}})(s, "")
		other.Until("error")

		s.call(200, ana, "POST "+desk+"/reply", object{"text": "Not for viewers"})
		s.say(ed, ask("Hi", toAgent("desk"), inChat("own")))
		wantAt(t, all.Until("agent_message"), "sessionId", "own")
		wantIn(t, joined(all.Frames), "!"+chat, "!dropped")
	})

	t.Run("an agent made private", func(t *testing.T) {
		s := newSite(t)
		s.call(201, ana, "POST /agents", s.agent("desk", object{"public": true}))
		running, _ := s.hold(visitor, toAgent("desk"))
		watcher := s.watch(visitor, "desk", chat)
		s.call(200, ana, "PATCH /agents/desk", object{"public": false})
		wantFailure(t, running.Drain(), 1008, "NOT_FOUND")
		wantAt(t, watcher.Until("error"), "error.code", "NOT_FOUND")
	})

	t.Run("a visitor's token that expires", func(t *testing.T) {
		s := newSite(t)
		s.say(visitor, ask("Hi", token(signed(t, "ada"))))
		brief := sign(t, jwt.SigningMethodHS256, []byte(visitorSecret), claimsOf("ada", 4*time.Second))
		wantIn(t, s.open("/watch", nil, subscription("shop", chat, token(brief))).Until("error"), "UNAUTHORIZED", "expired")
	})
}

func TestErasingASessionEndsItsTurnAndItsReaders(t *testing.T) {
	s := newSite(t)
	running, gate := s.hold(vi, mid("m1"))
	one := s.watch(ed, "shop", chat)
	events := s.listen(bearer(ed), at[1:]+"/events")
	all := s.watch(ed, "shop", "")
	s.call(204, vi, "DELETE"+at, nil)
	gate.AwaitAbandoned(t)
	wantFailure(t, running.Drain(), 1008, "NOT_FOUND", "erased")
	wantAt(t, one.Until("error"), "error.code", "NOT_FOUND")
	wantAt(t, events.end(), "error.code", "NOT_FOUND")
	wantAt(t, all.Until("erased"), "sessionId", chat)
	s.call(404, vi, "GET"+at+"/events", nil)
	s.call(404, vi, "DELETE"+at, nil)
	wantAt(t, s.call(200, ana, "GET /shop/sessions", nil), "data", "[]")

	want(t, "the id and the mid used again", turnsOf(s.say(stan, ask("New", mid("m1")))), "human: New | bot: "+hello)
	leave := object{"type": "unsubscribe", "agentId": "shop"}
	spec.checkFrame(t, "/watch", "unsubscribe", asJSON(leave))
	all.Send(leave)
	all.Until("unsubscribed")
	want(t, "erasures", len(gt.OfType(all.Frames, "erased")), 1)
}
