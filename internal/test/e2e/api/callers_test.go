package api

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func sign(t *testing.T, method jwt.SigningMethod, secret any, claims jwt.MapClaims) string {
	token, err := jwt.NewWithClaims(method, claims).SignedString(secret)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func claimsOf(subject string, life time.Duration) jwt.MapClaims {
	return jwt.MapClaims{"sub": subject, "exp": time.Now().Add(life).Unix()}
}

func signed(t *testing.T, subject string) string {
	return sign(t, jwt.SigningMethodHS256, []byte(visitorSecret), claimsOf(subject, time.Hour))
}

func token(value string) object { return object{"token": value} }

func TestAWrongKeyNeverFallsBackToAVisitor(t *testing.T) {
	s := newSite(t)
	for _, path := range []string{"/interact", "/watch"} {
		for _, authorization := range []string{"Bearer wrong", "Bearer twk_wrong", "Bearer", "Basic " + ana, ana} {
			_, status, _ := s.node.TryDial(t, path, http.Header{"Authorization": {authorization}})
			want(t, path+" with "+authorization, status, 401)
		}
		r := s.fetch(bearer("wrong"), "GET "+path, nil)
		wantAt(t, r.Body, "error.code", "UNAUTHORIZED")
	}
	for _, key := range []string{visitor, ana} {
		wantFailure(t, s.interact(key, ask("Hi", token("wrong"))), 1008, "UNAUTHORIZED", "key")
	}
	want(t, "model calls", len(s.model.Requests()), 0)

	s.say(visitor, ask("One", toAgent("private"), token(ana)))
	x := s.open("/interact", http.Header{"Authorization": {"bearer  " + ana}}, ask("Two", toAgent("private"))).Drain()
	wantIn(t, historyOf(x), "One")
}

func TestAPrivateAgentLooksLikeNone(t *testing.T) {
	s := newSite(t)
	for _, key := range []string{visitor, stan} {
		hidden := s.interact(key, ask("Hi", toAgent("private")))
		absent := s.interact(key, ask("Hi", toAgent("nobody")))
		wantFailure(t, hidden, 1008, "NOT_FOUND")
		want(t, "the error", strings.ReplaceAll(joined(hidden.Frames), "private", "nobody"), joined(absent.Frames))
	}
	s.say(ana, ask("Hi"))
	want(t, "a hidden session", s.call(404, vi, "GET"+at, nil), s.call(404, vi, "GET /shop/sessions/none", nil))
}

func TestAVisitorsSessionIsKeptUnderAHash(t *testing.T) {
	s := newSite(t)
	for _, short := range []object{inChat(chat[1:]), inChat(strings.Repeat("é", 15)), {"sessionId": "short"}} {
		wantFailure(t, s.interact(visitor, ask("Hi", short)), 1008, "INVALID_REQUEST", "16 characters")
	}
	listed := s.say(visitor, ask("Mine")).Metadata().Text("sessionId")
	wantIn(t, listed, "visitor:", "!"+chat)
	list := s.call(200, ana, "GET /shop/sessions", nil)
	wantAt(t, list, "data.#", "1", "data.0.sessionId", listed, "data.0.owner", "visitor")
	wantIn(t, string(list)+joined(s.log("shop", listed)), "!"+chat)

	wantIn(t, historyOf(s.say(visitor, ask(""))), "Mine")
	want(t, "the listed id opens", historyOf(s.say(visitor, ask("", inChat(listed)))), "")
	want(t, "a user with the same id sees", historyOf(s.say(ana, ask("Theirs"))), "human: Theirs")

	for _, reserved := range []string{"visitor:0123456789", "channel:wa:15550100", "sandbox:0123456789"} {
		wantFailure(t, s.interact(ana, ask("Hi", inChat(reserved))), 1008, "INVALID_REQUEST", "reserved")
		wantIn(t, s.call(400, ana, "POST /shop/sessions", object{"sessionId": reserved}), "reserved")
		wantIn(t, s.say(visitor, ask("Hi", inChat(reserved))).Metadata().Text("sessionId"), "!"+reserved)
	}
}

func TestSignedVisitors(t *testing.T) {
	s := newSite(t)
	listed := s.say(visitor, ask("Mine", token(signed(t, "ada")))).Metadata().Text("sessionId")
	wantAt(t, s.call(200, ana, "GET /shop/sessions/"+listed, nil), "subject", "ada")
	renewed := sign(t, jwt.SigningMethodHS256, []byte(visitorSecret), claimsOf("ada", 2*time.Hour))
	wantIn(t, historyOf(s.say(visitor, ask("", token(renewed)))), "Mine")
	want(t, "without the token", historyOf(s.say(visitor, ask(""))), "")
	wantFrames(t, s.say(visitor, ask("Hi", inChat("short"), token(renewed))), answered)

	secret := []byte(visitorSecret)
	hs256 := jwt.SigningMethodHS256
	for cause, refused := range map[string]string{
		"expired":              sign(t, hs256, secret, claimsOf("ada", -time.Minute)),
		"exp claim":            sign(t, hs256, secret, jwt.MapClaims{"sub": "ada"}),
		"sub claim":            sign(t, hs256, secret, claimsOf("", time.Hour)),
		"signature is invalid": sign(t, hs256, []byte("another secret"), claimsOf("ada", time.Hour)),
		"HS512":                sign(t, jwt.SigningMethodHS512, secret, claimsOf("ada", time.Hour)),
		"none":                 sign(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, claimsOf("ada", time.Hour)),
		"malformed":            "eyJ.b.c",
	} {
		wantFailure(t, s.interact(visitor, ask("Hi", token(refused))), 1008, "UNAUTHORIZED", cause)
	}
	s.call(201, ana, "POST /agents", object{"id": "unsigned", "public": true})
	empty := sign(t, hs256, []byte{}, claimsOf("ada", time.Hour))
	wantFailure(t, s.interact(visitor, ask("Hi", toAgent("unsigned"), token(empty))), 1008, "UNAUTHORIZED", "no visitorSecret")
}

func TestAllowedOriginsBindVisitorsOnly(t *testing.T) {
	s := newSite(t)
	request := ask("Hi", toAgent("embedded"))
	for _, origin := range []string{"", "null", "http://shop.example", "https://shop.example:8443", "https://shop.example.else.example"} {
		header := http.Header{"Origin": {origin}}
		wantFailure(t, s.open("/interact", header, request).Drain(), 1008, "FORBIDDEN", "allowedOrigins")
		wantFailure(t, s.open("/interact", header, ask("Hi", toAgent("embedded"), token(signed(t, "ada")))).Drain(), 1008, "FORBIDDEN")
		wantAt(t, s.open("/watch", header, subscription("embedded", chat)).Until("error"), "error.code", "FORBIDDEN")
		want(t, "CORS", s.fetch(header, "OPTIONS /uploads?agentId=embedded", nil).Header.Get("Access-Control-Allow-Origin"), "")
	}
	want(t, "model calls", len(s.model.Requests()), 0)

	allowed := http.Header{"Origin": {"https://shop.example"}}
	other := http.Header{"Origin": {"https://else.example"}}
	wantFrames(t, s.open("/interact", allowed, request).Drain(), answered)
	s.open("/watch", allowed, subscription("embedded", chat)).Until("agent_message")
	preflight := s.fetch(allowed, "OPTIONS /uploads?agentId=embedded", nil)
	want(t, "CORS", preflight.Header.Get("Access-Control-Allow-Origin"), "https://shop.example")
	wantFrames(t, s.open("/interact", other, with(request, token(vi))).Drain(), answered)
	wantFrames(t, s.open("/interact", other, ask("Hi")).Drain(), answered)
}

func TestEditorsFieldsAreIgnoredFromVisitorsAndRefusedFromViewers(t *testing.T) {
	s := newSite(t)
	for name, value := range (object{
		"agentData": object{"ID": "shop", "vg_instructions": "overridden"}, "agentProfileId": "terse",
		"workspaceData": object{"topic": "overridden"}, "variablesOverrides": object{"topic": "overridden"},
		"initNodesOptions": object{"variables": object{"topic": "overridden"}}, "turnsHistory": []object{},
		"disableRecordHistory": true, "kbPreview": true, "toolTest": object{"toolName": "lookup", "mode": "validate"},
	}) {
		request := ask("Hi", inChat(chat+name), object{name: value})
		wantFailure(t, s.interact(vi, request), 1008, "FORBIDDEN", name)
		wantAt(t, s.say(visitor, request).Metadata(), "seq", "4")
		wantIn(t, s.model.Last().System, "!overridden")
		wantIn(t, strings.Join(s.model.Last().ToolNames(), " "), "lookup")
		wantFrames(t, s.say(visitor, asJSON(with(request, object{name: 7}))), answered)
	}
	wantFrames(t, s.say(vi, ask("Hi", object{"agentData": object{"vg_instructions": "overridden"}})), answered)
	wantIn(t, s.model.Last().System, "!overridden")
}

func TestMarkingsAreThoseOfTheSessionsStartAndItsOwn(t *testing.T) {
	s := newSite(t)
	unmarked := gt.KeyOf("unmarked")
	s.call(201, ana, "POST /agents", s.agent("desk"))
	s.call(201, vi, "POST /desk/sessions", object{"sessionId": "early"})
	s.call(201, vi, "POST /desk/sessions", object{"sessionId": "own", "markings": []string{"health"}})
	s.call(200, ana, "PATCH /agents/desk", object{"markings": []string{"billing"}})
	s.say(vi, ask("Hi", toAgent("desk"), inChat("late")))
	s.call(201, unmarked, "POST /desk/sessions", object{"sessionId": "theirs"})
	s.call(200, ana, "PATCH /agents/desk", object{"markings": nil})
	for key, ids := range map[string]string{
		ana:      `["theirs","late","early"]`,
		unmarked: `["theirs","early"]`,
		vi:       `["late","own","early"]`,
	} {
		wantAt(t, s.call(200, key, "GET /desk/sessions", nil), "data.#.sessionId", ids)
	}
}

func TestADraftsSessionStaysItsOwners(t *testing.T) {
	s := newSite(t)
	draft := func(id string) object {
		return ask("Mine", toAgent("desk"), inChat(id), object{"agentData": object{"ID": "desk", "vg_instructions": "A draft."}})
	}
	s.say(vi, draft("vi"))
	s.say(stan, draft("stan"))
	wantFailure(t, s.interact(stan, draft("vi")), 1008, "NOT_FOUND")
	wantAt(t, s.say(vi, draft("vi")).Metadata(), "turns.#", "4")

	s.call(201, stan, "POST /agents", object{"id": "desk", "public": true})
	wantAt(t, s.call(200, stan, "GET /desk/sessions", nil), "data.#.sessionId", `["stan"]`)
	s.call(404, stan, "GET /desk/sessions/vi", nil)
	wantFailure(t, s.interact(vi, ask("Hi", toAgent("desk"), inChat("vi"))), 1008, "NOT_FOUND")
	s.call(200, stan, "PATCH /agents/desk", object{"sharing": object{"editors": []string{"vi"}}})
	wantAt(t, s.call(200, vi, "GET /desk/sessions/vi", nil), "items.#", "4")
}

func TestAVisitorWithoutAnOriginIsToldToUseAKey(t *testing.T) {
	wantFailure(t, newSite(t).interact(visitor, ask("Hi", toAgent("embedded"))), 1008, "FORBIDDEN", "no Origin header was sent")
}

func TestWatchTakesConvoIDAsTheSession(t *testing.T) {
	s := newSite(t)
	s.interact(ana, ask("Hi", toAgent("private")))
	request := object{"type": "subscribe", "agentId": "private", "convoId": chat}
	wantAt(t, s.open("/watch", bearer(ana), request).Until("subscribed"), "sessionId", chat)
	request["sessionId"] = "missing"
	wantAt(t, s.open("/watch", bearer(ana), request).Until("error"), "error.code", "NOT_FOUND")
}
