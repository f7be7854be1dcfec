package httptool_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/httptool"
	"github.com/turnway/turnway/internal/tools/remote"
	tt "github.com/turnway/turnway/internal/tools/toolstest"

	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/base/jsonx"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s [%s] %s", r.Method, r.RequestURI, r.Header.Get("Idempotency-Key"), strings.ReplaceAll(string(body), `"`, "'"))
}

func TestRequests(t *testing.T) {
	base := tt.Serve(t, echo)
	get := tt.Read(base + "/orders/{id}?shop=1")
	post := tt.Write(base + "/orders/{id}/refund")
	get.Parameters = []byte(`{"properties":{"id":{}}}`)
	post.Parameters = get.Parameters
	fetched := tt.Run(t.Context(), t, get, `{"id":"A7","q":"a&b=c","n":[1,2.5],"none":null}`)
	tt.Expect(t, fetched, tools.StatusOK, `"GET /orders/A7?shop=1&n=1&n=2.5&q=a%26b%3Dc [] "`)
	posted := tt.Run(t.Context(), t, post, `{"id": 7, "cents": 12}`)
	tt.Expect(t, posted, tools.StatusOK, `POST /orders/7/refund [call_1] {'id':7,'cents':12}`)
	tt.Expect(t, tt.Run(t.Context(), t, get, `{"id":"a/b?c#d {id}"}`), tools.StatusOK, `/orders/a%2Fb%3Fc%23d%20%7Bid%7D?shop=1`)
	tt.Expect(t, tt.Run(t.Context(), t, get, `{"id":"A7","Shop":2}`), tools.StatusError, "fixed by the tool")
	for _, id := range []string{`".."`, `"."`, `""`, `null`, `"/"`, `"../admin"`, `"..\\admin"`, `"%2e%2e"`, `"..;"`} {
		args := `{"id":` + id + `}`
		tt.Expect(t, tt.Run(t.Context(), t, post, args), tools.StatusError, "part of the URL's path")
		r := tt.NewRegistry(t, tt.Options{})
		if r.Check(tt.Offer(t, r, post, tools.Scope{}), []byte(args)) == nil {
			t.Errorf("%s would go to review", args)
		}
	}
}

func TestOmittedQueryPlaceholdersAreLeftOut(t *testing.T) {
	get := tt.Read(tt.Serve(t, echo) + "/find?name={name}&shop=1&q=state:{state}&days={from}-{to}")
	get.Parameters = []byte(`{"properties":{"name":{},"state":{},"from":{},"to":{}}}`)
	for args, want := range map[string]string{
		`{}`:                      "/find?shop=1 ",
		`{"name":null,"page":2}`:  "/find?shop=1&page=2 ",
		`{"name":"","state":"a"}`: "/find?name=&shop=1&q=state:a ",
		`{"name":false,"from":0}`: "/find?name=false&shop=1&days=0- ",
	} {
		tt.Expect(t, tt.Run(t.Context(), t, get, args), tools.StatusOK, want)
	}
	tt.Expect(t, tt.Run(t.Context(), t, get, `{"q":"anything"}`), tools.StatusError, "fixed by the tool")
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		status                  int
		contentType, body       string
		forRead, forWrite, part string
	}{
		"json": {
			200, "", "\uFEFF{ \"b\": 12345678901234567890, \"a\": 1 }",
			tools.StatusOK, tools.StatusOK, `{"b":12345678901234567890,"a":1}`,
		},
		"empty":        {204, "", "", tools.StatusOK, tools.StatusOK, `{"status":204}`},
		"broken text":  {200, "", "a\xffb", tools.StatusOK, tools.StatusOK, "\"a\uFFFDb\""},
		"half a pair":  {200, "", `["\ud800"]`, tools.StatusOK, tools.StatusOK, "[\"\uFFFD\"]"},
		"escapes":      {200, "", `{"\u72b6":"\u5df2 \ud83d\udce6 \/ \u0022"}`, tools.StatusOK, tools.StatusOK, `{"状":"已 📦 / \""}`},
		"json in json": {200, "", `{"body":"{\"a\":\"\\u5df2\\u0022\"}"}`, tools.StatusOK, tools.StatusOK, `{\"a\":\"已\\u0022\"}`},
		"json lines": {
			200, "", `{"a":"\u5df2"}` + "\n" + `{"a":"\\u5df2"}`,
			tools.StatusOK, tools.StatusOK, `\"已\"}\n{\"a\":\"\\\\u5df2`,
		},
		"a path":     {200, "", `["C:\\ubad1"]`, tools.StatusOK, tools.StatusOK, `["C:\\ubad1"]`},
		"latin-1":    {200, "text/plain; charset=iso-8859-1", "Gr\xfc\xdfe", tools.StatusOK, tools.StatusOK, `"Grüße"`},
		"deep":       {200, "", strings.Repeat("[", 5000) + strings.Repeat("]", 5000), tools.StatusOK, tools.StatusOK, `"[[[`},
		"large":      {200, "", strings.Repeat("a", tools.MaxOutputBytes+1), tools.StatusError, tools.StatusOK, "large"},
		"huge":       {200, "", strings.Repeat("a", 8*tools.MaxOutputBytes), tools.StatusError, tools.StatusOK, "large"},
		"refusal":    {422, "", `{"why":"late"}`, tools.StatusError, tools.StatusError, `"body":{"why":"late"}`},
		"long error": {500, "", strings.Repeat("é", 9000), tools.StatusError, tools.StatusError, "500"},
		"proxy":      {504, "", "", tools.StatusError, tools.StatusUnknown, "504"},
	} {
		t.Run(name, func(t *testing.T) {
			base := tt.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.contentType)
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			})
			tt.Expect(t, tt.Run(t.Context(), t, tt.Read(base), ""), c.forRead, c.part)
			tt.Expect(t, tt.Run(t.Context(), t, tt.Write(base), ""), c.forWrite, c.part)
		})
	}
}

func TestAWriteIsNotResentAfterAReusedConnectionDies(t *testing.T) {
	var writes atomic.Int32
	base := tt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		if r.URL.Path == "/drop" {
			writes.Add(1)
			tt.HangUp(w)
		}
	})
	for _, method := range []string{"POST", "GET", "DELETE"} {
		r := tt.NewRegistry(t, tt.Options{})
		dropped := tt.Write(base + "/drop")
		dropped.Method = method
		for _, warm := range []tools.Definition{tt.Read(base), tt.Write(base)} {
			tt.Expect(t, r.Run(t.Context(), tt.Offer(t, r, warm, tools.Scope{}), "c", nil, tools.Scope{}), tools.StatusOK, "")
		}
		result := r.Run(t.Context(), tt.Offer(t, r, dropped, tools.Scope{}), "c", nil, tools.Scope{})
		tt.Expect(t, result, tools.StatusUnknown, "do not try it again")
		if n := writes.Swap(0); n != 1 {
			t.Errorf("%s arrived %d times", method, n)
		}
	}
}

func TestAWriteFollowsNoRedirect(t *testing.T) {
	for code, want := range map[int]string{
		301: tools.StatusError,
		302: tools.StatusUnknown,
		303: tools.StatusUnknown,
		307: tools.StatusError,
		308: tools.StatusError,
	} {
		var hits atomic.Int32
		base := tt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
			hits.Add(1)
			http.Redirect(w, r, "/again", code)
		})
		tt.Expect(t, tt.Run(t.Context(), t, tt.Write(base), ""), want, "redirect")
		if hits.Load() != 1 {
			t.Errorf("%d: %d requests", code, hits.Load())
		}
	}
}

func TestCallsThatEndEarly(t *testing.T) {
	arrived := make(chan struct{}, 8)
	hanging := tt.Serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		arrived <- struct{}{}
		<-r.Context().Done()
	})
	for want, def := range map[string]tools.Definition{tools.StatusCancelled: tt.Read(hanging), tools.StatusUnknown: tt.Write(hanging)} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-arrived; cancel() }()
		tt.Expect(t, tt.Run(ctx, t, def, ""), want, "cancelled")
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	tt.Expect(t, tt.Run(ended, t, tt.Write(hanging), ""), tools.StatusError, "nothing was sent")
	tt.Expect(t, tt.Run(ended, t, tt.Read(hanging), ""), tools.StatusCancelled, "")

	slow := tt.Read(hanging)
	slow.Timeout = jsonx.Duration(20 * time.Millisecond)
	tt.Expect(t, tt.Run(t.Context(), t, slow, ""), tools.StatusError, "no answer within 20ms")
	slow.Type = tools.TypeAction
	slow.Timeout = jsonx.Duration(2 * time.Second)
	tt.Expect(t, tt.Run(t.Context(), t, slow, ""), tools.StatusUnknown, "no answer within 2s")

	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	untrusted.StartTLS()
	defer untrusted.Close()
	tt.Expect(t, tt.Run(t.Context(), t, tt.Write(untrusted.URL), ""), tools.StatusError, "nothing was sent")
}

func TestCancelWhileOneOfTwoReadsRuns(t *testing.T) {
	r := tt.NewRegistry(t, tt.Options{})
	slow := tt.Offer(t, r, tt.Read(tt.Serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })), tools.Scope{})
	ctx, cancel := context.WithCancel(t.Context())
	late := make(chan tools.Result)
	go func() { late <- r.Run(ctx, slow, "a", nil, tools.Scope{}) }()
	tt.Expect(t, r.Run(ctx, tt.Offer(t, r, tt.Read(tt.Serve(t, echo)), tools.Scope{}), "b", nil, tools.Scope{}), tools.StatusOK, "GET")
	cancel()
	tt.Expect(t, <-late, tools.StatusCancelled, "")
}

func TestSecretsAreRedacted(t *testing.T) {
	const token = `s3cr3t/"t+k<n`
	for _, status := range []int{200, 500} {
		for _, asJSON := range []bool{true, false} {
			def := tt.Read(tt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
				w.WriteHeader(status)
				nested, _ := json.Marshal(r.Header)
				seen := []string{
					r.RequestURI,
					string(nested),
					token,
					strings.ToLower(url.QueryEscape(token)),
					html.EscapeString(token),
					base64.StdEncoding.EncodeToString([]byte(token)),
					"ada:pa55word",
					"application/json",
				}
				if asJSON {
					_ = json.NewEncoder(w).Encode(map[string]any{token: seen})
				} else {
					fmt.Fprint(w, seen)
				}
			}) + "/?api_key=qk99")
			def.Headers = map[string]string{
				"Authorization": "Bearer " + token + "\n",
				"X-Login":       "Basic YWRhOnBhNTV3b3Jk",
				"Accept":        "application/json",
			}
			got := string(tt.Run(t.Context(), t, def, "").Output)
			for _, leak := range []string{"s3cr3t", "czNjcjN0", "qk99", "pa55word", "YWRhOn"} {
				if strings.Contains(got, leak) || !strings.Contains(got, remote.Mask) || !strings.Contains(got, "application/json") {
					t.Errorf("%s in %s", leak, got)
				}
			}
		}
	}
	masked := string(remote.SecretsOf(tools.Definition{}, "12345678").Output([]byte(`{"pin":12345678}`)))
	if strings.Contains(masked, "1234") || !json.Valid([]byte(masked)) {
		t.Errorf("a number: %s", masked)
	}
	notFound := tt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.URL.Path, http.StatusNotFound)
	})
	hook := tt.Write(notFound + "/hook/Zx81kQm02LpWn5Tr7YbVc3")
	tt.Expect(t, tt.Run(t.Context(), t, hook, ""), tools.StatusError, "/hook/"+remote.Mask)
}

func TestRedirectsLeaveSecretsAndTrustBehind(t *testing.T) {
	var seen atomic.Value
	show := func(w http.ResponseWriter, r *http.Request) {
		seen.Store(r.Header.Get("X-Key") + r.Referer())
		fmt.Fprint(w, "arrived")
	}
	other := tt.Serve(t, show)
	base := tt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		redirects := map[string]string{
			"/near": "/",
			"/far":  other,
			"/leak": other + "?" + r.URL.RawQuery,
			"/loop": "/loop",
		}
		if to := redirects[r.URL.Path]; to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else {
			show(w, r)
		}
	})
	guard, _ := egress.New([]string{strings.TrimPrefix(other, "http://")})
	for _, c := range []struct {
		guard                    *egress.Guard
		path, status, part, seen string
	}{
		{nil, "/near", tools.StatusOK, "arrived", "hunter2"},
		{guard, "/far", tools.StatusOK, "arrived", ""},
		{nil, "/far", tools.StatusError, "egress.allow", "nothing"},
		{guard, "/leak", tools.StatusError, "secret in the URL", "nothing"},
		{nil, "/loop", tools.StatusError, "more than 5 times", "nothing"},
	} {
		seen.Store("nothing")
		r := tt.NewRegistry(t, tt.Options{Egress: c.guard})
		def := tt.Read(base + c.path + "?token=qk99")
		def.Headers = map[string]string{"x-key": "hunter2"}
		tt.Expect(t, r.Run(t.Context(), tt.Offer(t, r, def, tools.Scope{}), "c", nil, tools.Scope{}), c.status, c.part)
		if seen.Load() != c.seen {
			t.Errorf("%s: the server saw %q, want %q", c.path, seen.Load(), c.seen)
		}
	}
}

func TestNothingIsSentWhenGuardedSimulatedOrDescribed(t *testing.T) {
	base := tt.Serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was called") })
	r, def := tt.NewRegistry(t, tt.Options{}), tt.Write(strings.Replace(base, "//", "//ada:pa55word@", 1)+"/r?key=qk99")
	def.Headers = map[string]string{"x-key": "k"}
	simulated := r.Run(t.Context(), tt.Offer(t, r, def, tools.Scope{}), "c", nil, tools.Scope{Sandbox: true})
	tt.Expect(t, simulated, tools.StatusOK, `"simulated":true`)
	if !simulated.Simulated {
		t.Error("not reported as simulated")
	}
	got, err := httptool.Describe(def, []byte(`{"cents": 1}`))
	if err != nil || got.Method != http.MethodPost || got.URL != base+"/r?key="+remote.Mask || string(got.Body) != `{"cents":1}` ||
		got.Headers["X-Key"] != remote.Mask || got.Headers["Authorization"] != remote.Mask || got.Headers["Idempotency-Key"] == "" {
		t.Errorf("Describe = %+v, %v", got, err)
	}
	def.Trusted = false
	tt.Expect(t, tt.Run(t.Context(), t, def, ""), tools.StatusError, "egress.allow")
}
