package upload

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db/vault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/stream"
)

const (
	png      = "\x89PNG\r\n\x1a\n and so on"
	shopSite = "https://shop.example"
	ownerKey = "ana-0123456789abcdef"
	first    = "first-visitor-0123456789"
	second   = "second-visitor-0123456789"
)

// A fixture has the public agent "shop", which ana owns, and two visitors' sessions.
type fixture struct {
	*Service
	t     *testing.T
	chats map[string]*session.Session
}

func newFixture(t *testing.T, database string) *fixture {
	log, err := stream.Open(t.Context(), stream.Options{Database: database})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	v, err := vault.Open(t.Context(), log.DB(), "")
	if err != nil {
		t.Fatal(err)
	}
	shop := &agent.Agent{ID: "shop", Account: "default", Owner: "ana", Public: true, AllowedOrigins: []string{shopSite}}
	guard := &access.Guard{
		Keys:   keys.NewStore(log.DB(), []keys.Configured{{User: "ana", Key: ownerKey}}),
		Agents: agent.NewRegistry(log.DB(), v, []*agent.Agent{shop, {ID: "private"}}, agent.Catalog{Roles: []string{"default"}}),
	}
	service := New(Options{
		Guard:     guard,
		Sessions:  session.NewStore(log),
		Meters:    limit.NewMeters(limit.Config{}, nil),
		Downloads: limit.NewHistory(limit.Config{}),
		BaseURL:   "https://chat.example/",
		Logger:    slog.New(slog.DiscardHandler),
		OnRefusal: func(error) {},
	})
	f := &fixture{service, t, map[string]*session.Session{}}
	for _, convo := range []string{first, second} {
		key, err := (&access.Caller{}).SessionKey(shop, convo)
		f.check(err)
		f.chats[convo], err = f.Sessions.Load(t.Context(), key)
		f.check(err)
		f.add(convo, &session.Created{Kind: session.KindLive})
	}
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) add(convo string, event session.Payload) {
	next, _, err := f.Sessions.Update(f.t.Context(), f.chats[convo], nil, func(tx *session.Tx) error {
		tx.Add(event)
		return nil
	})
	f.check(err)
	f.chats[convo] = next
}

// A sending is an upload of a PNG by the first visitor, but for what it sets.
type sending struct{ method, agent, convo, origin, token, name, content string }

func (f *fixture) do(s sending) *httptest.ResponseRecorder {
	query := url.Values{"agentId": {cmp.Or(s.agent, "shop")}, "name": {s.name}}
	r := httptest.NewRequest(cmp.Or(s.method, http.MethodPost), Path+"?"+query.Encode(), strings.NewReader(cmp.Or(s.content, png)))
	r.Header.Set(convoHeader, cmp.Or(s.convo, first))
	r.Header.Set("Origin", cmp.Or(s.origin, shopSite))
	if s.token != "" {
		r.Header.Set("Authorization", "Bearer "+s.token)
	}
	w := httptest.NewRecorder()
	f.Handler().ServeHTTP(w, r)
	return w
}

func (f *fixture) store(s sending) string {
	f.t.Helper()
	var stored struct{ URL string }
	if w := f.do(s); w.Code != http.StatusCreated || json.Unmarshal(w.Body.Bytes(), &stored) != nil {
		f.t.Fatalf("upload: %d %s", w.Code, w.Body)
	}
	return stored.URL
}

func (f *fixture) fetch(address string, want int) *httptest.ResponseRecorder {
	f.t.Helper()
	w := httptest.NewRecorder()
	f.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, address, nil))
	if w.Code != want {
		f.t.Errorf("GET %s: %d, want %d", address, w.Code, want)
	}
	return w
}

func TestFilesAreServedAsWhatTheyAre(t *testing.T) {
	f := newFixture(t, testenv.SQLitePath(t))
	for _, c := range []struct{ name, content, contentType, disposition string }{
		{"photo.PNG", png, "image/png", "inline; filename=photo.PNG"},
		{"page.html", png, "image/png", "inline; filename=page.html.png"},
		{"", png, "image/png", "inline; filename=file.png"},
		{`C:\Scans\my (1) bill.pdf`, "%PDF-1.7", "application/pdf", `attachment; filename="my (1) bill.pdf"`},
		{"a\r\nb\u202e.txt", "<html><script>", "text/plain", "attachment; filename=ab.txt"},
		{"größen.csv", "BMW;Gr\xf6\xdfe\r\n", "text/csv", "attachment; filename*=utf-8''gr%C3%B6%C3%9Fen.csv"},
		{"wide.txt", "\xff\xfeh\x00i\x00", "text/plain", "attachment; filename=wide.txt"},
		{"full.png", png + strings.Repeat("x", MaxFileBytes-len(png)), "image/png", "inline; filename=full.png"},
	} {
		w := f.fetch(f.store(sending{name: c.name, content: c.content}), http.StatusOK)
		h := w.Header()
		if w.Body.String() != c.content || h.Get("Content-Type") != c.contentType || h.Get("Content-Disposition") != c.disposition ||
			h.Get("X-Content-Type-Options") != "nosniff" || !strings.Contains(h.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("%q: %d bytes with %v", c.name, w.Body.Len(), h)
		}
	}
	f.fetch(Path+"/"+strings.Repeat("a", 26)+"/photo.png", http.StatusNotFound)
}

func TestRefusals(t *testing.T) {
	f := newFixture(t, testenv.SQLitePath(t))
	for name, c := range map[string]struct {
		sending
		status   int
		says     string
		readable bool
	}{
		"the site's preflight":     {sending{method: http.MethodOptions}, 204, "", true},
		"another site's preflight": {sending{method: http.MethodOptions, origin: "https://other.example"}, 403, "allowedOrigins", false},
		"another site":             {sending{origin: "https://other.example"}, 403, "allowedOrigins", false},
		"a private agent":          {sending{agent: "private"}, 404, "private", false},
		"no session":               {sending{convo: "nobody-0123456789abcdef"}, 404, "no such session", true},
		"a listed id":              {sending{convo: f.chats[first].Head.Session}, 404, "no such session", true},
		"an editor":                {sending{convo: f.chats[first].Head.Session, token: ownerKey}, 403, "owner", true},
		"a wrong key":              {sending{token: "wrong"}, 401, "key", true},
		"SVG":                      {sending{name: "a.svg", content: "<svg/>"}, 400, "is not a PNG", true},
		"HTML named as an image":   {sending{name: "a.png", content: "<html>"}, 400, "is not a PNG", true},
		"too large":                {sending{content: png + strings.Repeat("x", MaxFileBytes)}, 413, "5 MB", true},
	} {
		w := f.do(c.sending)
		readable := w.Header().Get("Access-Control-Allow-Origin") != ""
		if w.Code != c.status || !strings.Contains(w.Body.String(), c.says) || readable != c.readable {
			t.Errorf("%s: %d %v %s", name, w.Code, w.Header(), w.Body)
		}
	}
}

func TestStorage(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		t.Run("quotas hold under a race, and erasing makes room", func(t *testing.T) {
			f := newFixture(t, fresh(t))
			f.perChat = sessionQuota{files: 3, bytes: 100_000}
			f.Limits.UploadBytes = 4 * minChargedBytes
			kept := f.store(sending{})
			var stored atomic.Int32
			var group sync.WaitGroup
			for range 10 {
				group.Go(func() {
					if w := f.do(sending{}); w.Code == http.StatusCreated {
						stored.Add(1)
					} else if !strings.Contains(w.Body.String(), "at most 3 files") {
						t.Errorf("past the session's quota: %s", w.Body)
					}
				})
			}
			group.Wait()
			if stored.Load() != 2 {
				t.Errorf("%d more files were stored, want 2", stored.Load())
			}
			for size, want := range map[int]int{100_000: http.StatusRequestEntityTooLarge, 40_000: http.StatusServiceUnavailable} {
				if w := f.do(sending{convo: second, content: png + strings.Repeat("x", size)}); w.Code != want {
					t.Errorf("%d more bytes: %d %s, want %d", size, w.Code, w.Body, want)
				}
			}
			other := f.store(sending{convo: second})
			if w := f.do(sending{convo: second}); !strings.Contains(w.Body.String(), "no room") {
				t.Errorf("past the total count: %s", w.Body)
			}

			f.check(f.Sessions.Log.Erase(t.Context(), f.chats[first].Head))
			f.fetch(kept, http.StatusNotFound)
			f.fetch(other, http.StatusOK)
			if _, err := f.KeepImage(t.Context(), f.chats[first].Head.ID, []byte(png)); !fault.Is(err, fault.NotFound) {
				t.Errorf("an upload to an erased session: %v", err)
			}
			f.store(sending{convo: second})
		})

		t.Run("a full agent or account leaves room for others", func(t *testing.T) {
			f := newFixture(t, fresh(t))
			f.Limits = limit.Config{AgentUploadBytes: 2 * minChargedBytes, AccountUploadBytes: 3 * minChargedBytes}
			for _, step := range []struct{ account, agent, refusedBy string }{
				{"acme", "a", ""},
				{"acme", "a", ""},
				{"acme", "a", "limits.agentUploadBytes"},
				{"acme", "b", ""},
				{"acme", "b", "limits.accountUploadBytes"},
				{"other", "c", ""},
			} {
				head := f.chats[first].Head
				head.Account = step.account
				head.Agent = step.agent
				_, err := f.put(t.Context(), head, file{name: "a.png", content: []byte(png)}, f.perChat)
				if fault.LimitOf(err) != step.refusedBy || (err == nil) != (step.refusedBy == "") {
					t.Errorf("%v: got %v", step, err)
				}
			}
		})

		t.Run("only what its own session used outlives the hour", func(t *testing.T) {
			f := newFixture(t, fresh(t))
			var unused []string
			for range 12 {
				unused = append(unused, f.store(sending{}))
			}
			used := f.store(sending{})
			f.add(first, &session.UserMessage{MID: "m", Text: "Receipt: " + used})
			f.add(second, &session.UserMessage{MID: "m", Text: unused[0]})
			_, err := f.db.Exec(t.Context(), `UPDATE uploads SET expires_at = expires_at - $1`, unusedLifetime.Milliseconds()+1000)
			f.check(err)
			recent := f.store(sending{})

			f.check(f.sweep(t.Context()))
			f.fetch(used, http.StatusOK)
			f.fetch(recent, http.StatusOK)
			for _, address := range unused {
				f.fetch(address, http.StatusNotFound)
			}
		})
	})
}
