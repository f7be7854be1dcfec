package tools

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

	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/base/jsonx"
)

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s [%s] %s", r.Method, r.RequestURI, r.Header.Get("Idempotency-Key"), strings.ReplaceAll(string(body), `"`, "'"))
}

func TestRequests(t *testing.T) {
	base := serve(t, echo)
	get := read(base + "/orders/{id}?shop=1")
	post := write(base + "/orders/{id}/refund")
	get.Parameters = []byte(`{"properties":{"id":{}}}`)
	post.Parameters = get.Parameters
	expect(t, run(t.Context(), t, get, `{"id":"A7","q":"a&b=c","n":[1,2.5],"none":null}`), StatusOK, `"GET /orders/A7?shop=1&n=1&n=2.5&q=a%26b%3Dc [] "`)
	expect(t, run(t.Context(), t, post, `{"id": 7, "cents": 12}`), StatusOK, `POST /orders/7/refund [call_1] {'id':7,'cents':12}`)
	expect(t, run(t.Context(), t, get, `{"id":"a/b?c#d {id}"}`), StatusOK, `/orders/a%2Fb%3Fc%23d%20%7Bid%7D?shop=1`)
	expect(t, run(t.Context(), t, get, `{"id":"A7","Shop":2}`), StatusError, "fixed by the tool")
	for _, id := range []string{`".."`, `"."`, `""`, `null`, `"/"`, `"../admin"`, `"..\\admin"`, `"%2e%2e"`, `"..;"`} {
		args := `{"id":` + id + `}`
		expect(t, run(t.Context(), t, post, args), StatusError, "part of the URL's path")
		if offer(t, newRunner(t, Options{}), post, Scope{}).Check([]byte(args)) == nil {
			t.Errorf("%s would go to review", args)
		}
	}
}

func TestOmittedQueryPlaceholdersAreLeftOut(t *testing.T) {
	get := read(serve(t, echo) + "/find?name={name}&shop=1&q=state:{state}&days={from}-{to}")
	get.Parameters = []byte(`{"properties":{"name":{},"state":{},"from":{},"to":{}}}`)
	for args, want := range map[string]string{
		`{}`:                      "/find?shop=1 ",
		`{"name":null,"page":2}`:  "/find?shop=1&page=2 ",
		`{"name":"","state":"a"}`: "/find?name=&shop=1&q=state:a ",
		`{"name":false,"from":0}`: "/find?name=false&shop=1&days=0- ",
	} {
		expect(t, run(t.Context(), t, get, args), StatusOK, want)
	}
	expect(t, run(t.Context(), t, get, `{"q":"anything"}`), StatusError, "fixed by the tool")
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		status                  int
		contentType, body       string
		forRead, forWrite, part string
	}{
		"json":         {200, "", "\uFEFF{ \"b\": 12345678901234567890, \"a\": 1 }", StatusOK, StatusOK, `{"b":12345678901234567890,"a":1}`},
		"empty":        {204, "", "", StatusOK, StatusOK, `{"status":204}`},
		"broken text":  {200, "", "a\xffb", StatusOK, StatusOK, "\"a\uFFFDb\""},
		"half a pair":  {200, "", `["\ud800"]`, StatusOK, StatusOK, "[\"\uFFFD\"]"},
		"escapes":      {200, "", `{"\u72b6":"\u5df2 \ud83d\udce6 \/ \u0022"}`, StatusOK, StatusOK, `{"状":"已 📦 / \""}`},
		"json in json": {200, "", `{"body":"{\"a\":\"\\u5df2\\u0022\"}"}`, StatusOK, StatusOK, `{\"a\":\"已\\u0022\"}`},
		"json lines":   {200, "", `{"a":"\u5df2"}` + "\n" + `{"a":"\\u5df2"}`, StatusOK, StatusOK, `\"已\"}\n{\"a\":\"\\\\u5df2`},
		"a path":       {200, "", `["C:\\ubad1"]`, StatusOK, StatusOK, `["C:\\ubad1"]`},
		"latin-1":      {200, "text/plain; charset=iso-8859-1", "Gr\xfc\xdfe", StatusOK, StatusOK, `"Grüße"`},
		"deep":         {200, "", strings.Repeat("[", 5000) + strings.Repeat("]", 5000), StatusOK, StatusOK, `"[[[`},
		"large":        {200, "", strings.Repeat("a", maxOutputBytes+1), StatusError, StatusOK, "large"},
		"huge":         {200, "", strings.Repeat("a", 2*maxBodyBytes), StatusError, StatusOK, "large"},
		"refusal":      {422, "", `{"why":"late"}`, StatusError, StatusError, `"body":{"why":"late"}`},
		"long error":   {500, "", strings.Repeat("é", 9000), StatusError, StatusError, "500"},
		"proxy":        {504, "", "", StatusError, StatusUnknown, "504"},
	} {
		t.Run(name, func(t *testing.T) {
			base := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.contentType)
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			})
			expect(t, run(t.Context(), t, read(base), ""), c.forRead, c.part)
			expect(t, run(t.Context(), t, write(base), ""), c.forWrite, c.part)
		})
	}
}

func TestAWriteIsNotResentAfterAReusedConnectionDies(t *testing.T) {
	var writes atomic.Int32
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.ReadAll(r.Body); r.URL.Path == "/drop" {
			writes.Add(1)
			hangUp(w)
		}
	})
	for _, method := range []string{"POST", "GET", "DELETE"} {
		r := newRunner(t, Options{})
		dropped := write(base + "/drop")
		dropped.Method = method
		for _, warm := range []Definition{read(base), write(base)} {
			expect(t, r.Run(t.Context(), offer(t, r, warm, Scope{}), "c", nil, Scope{}), StatusOK, "")
		}
		expect(t, r.Run(t.Context(), offer(t, r, dropped, Scope{}), "c", nil, Scope{}), StatusUnknown, "do not try it again")
		if n := writes.Swap(0); n != 1 {
			t.Errorf("%s arrived %d times", method, n)
		}
	}
}

func TestAWriteFollowsNoRedirect(t *testing.T) {
	for code, want := range map[int]string{301: StatusError, 302: StatusUnknown, 303: StatusUnknown, 307: StatusError, 308: StatusError} {
		var hits atomic.Int32
		base := serve(t, func(w http.ResponseWriter, r *http.Request) {
			hits.Add(1)
			http.Redirect(w, r, "/again", code)
		})
		expect(t, run(t.Context(), t, write(base), ""), want, "redirect")
		if hits.Load() != 1 {
			t.Errorf("%d: %d requests", code, hits.Load())
		}
	}
}

func TestCallsThatEndEarly(t *testing.T) {
	arrived := make(chan struct{}, 8)
	hanging := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		arrived <- struct{}{}
		<-r.Context().Done()
	})
	for want, def := range map[string]Definition{StatusCancelled: read(hanging), StatusUnknown: write(hanging)} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-arrived; cancel() }()
		expect(t, run(ctx, t, def, ""), want, "cancelled")
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	expect(t, run(ended, t, write(hanging), ""), StatusError, "nothing was sent")
	expect(t, run(ended, t, read(hanging), ""), StatusCancelled, "")

	slow := read(hanging)
	slow.Timeout = jsonx.Duration(20 * time.Millisecond)
	expect(t, run(t.Context(), t, slow, ""), StatusError, "no answer within 20ms")
	slow.Type = TypeAction
	slow.Timeout = jsonx.Duration(2 * time.Second)
	expect(t, run(t.Context(), t, slow, ""), StatusUnknown, "no answer within 2s")

	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	untrusted.StartTLS()
	defer untrusted.Close()
	expect(t, run(t.Context(), t, write(untrusted.URL), ""), StatusError, "nothing was sent")
}

func TestCancelWhileOneOfTwoReadsRuns(t *testing.T) {
	r := newRunner(t, Options{})
	slow := offer(t, r, read(serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })), Scope{})
	ctx, cancel := context.WithCancel(t.Context())
	late := make(chan Result)
	go func() { late <- r.Run(ctx, slow, "a", nil, Scope{}) }()
	expect(t, r.Run(ctx, offer(t, r, read(serve(t, echo)), Scope{}), "b", nil, Scope{}), StatusOK, "GET")
	cancel()
	expect(t, <-late, StatusCancelled, "")
}

func TestSecretsAreRedacted(t *testing.T) {
	const token = `s3cr3t/"t+k<n`
	for _, status := range []int{200, 500} {
		for _, asJSON := range []bool{true, false} {
			def := read(serve(t, func(w http.ResponseWriter, r *http.Request) {
				w.WriteHeader(status)
				nested, _ := json.Marshal(r.Header)
				seen := []string{r.RequestURI, string(nested), token, strings.ToLower(url.QueryEscape(token)), html.EscapeString(token), base64.StdEncoding.EncodeToString([]byte(token)), "ada:pa55word", "application/json"}
				if asJSON {
					_ = json.NewEncoder(w).Encode(map[string]any{token: seen})
				} else {
					fmt.Fprint(w, seen)
				}
			}) + "/?api_key=qk99")
			def.Headers = map[string]string{"Authorization": "Bearer " + token + "\n", "X-Login": "Basic YWRhOnBhNTV3b3Jk", "Accept": "application/json"}
			got := string(run(t.Context(), t, def, "").Output)
			for _, leak := range []string{"s3cr3t", "czNjcjN0", "qk99", "pa55word", "YWRhOn"} {
				if strings.Contains(got, leak) || !strings.Contains(got, mask) || !strings.Contains(got, "application/json") {
					t.Errorf("%s in %s", leak, got)
				}
			}
		}
	}
	if got := string(secretsOf(Definition{}, "12345678").output([]byte(`{"pin":12345678}`))); strings.Contains(got, "1234") || !json.Valid([]byte(got)) {
		t.Errorf("a number: %s", got)
	}
	hook := write(serve(t, func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusNotFound) }) + "/hook/Zx81kQm02LpWn5Tr7YbVc3")
	expect(t, run(t.Context(), t, hook, ""), StatusError, "/hook/"+mask)
}

func TestRedirectsLeaveSecretsAndTrustBehind(t *testing.T) {
	var seen atomic.Value
	show := func(w http.ResponseWriter, r *http.Request) {
		seen.Store(r.Header.Get("X-Key") + r.Referer())
		fmt.Fprint(w, "arrived")
	}
	other := serve(t, show)
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := map[string]string{"/near": "/", "/far": other, "/leak": other + "?" + r.URL.RawQuery, "/loop": "/loop"}[r.URL.Path]; to != "" {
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
		{nil, "/near", StatusOK, "arrived", "hunter2"},
		{guard, "/far", StatusOK, "arrived", ""},
		{nil, "/far", StatusError, "egress.allow", "nothing"},
		{guard, "/leak", StatusError, "secret in the URL", "nothing"},
		{nil, "/loop", StatusError, "more than 5 times", "nothing"},
	} {
		seen.Store("nothing")
		r := newRunner(t, Options{Egress: c.guard})
		def := read(base + c.path + "?token=qk99")
		def.Headers = map[string]string{"x-key": "hunter2"}
		expect(t, r.Run(t.Context(), offer(t, r, def, Scope{}), "c", nil, Scope{}), c.status, c.part)
		if seen.Load() != c.seen {
			t.Errorf("%s: the server saw %q, want %q", c.path, seen.Load(), c.seen)
		}
	}
}

func TestNothingIsSentWhenGuardedSimulatedOrDescribed(t *testing.T) {
	base := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was called") })
	r, def := newRunner(t, Options{}), write(strings.Replace(base, "//", "//ada:pa55word@", 1)+"/r?key=qk99")
	def.Headers = map[string]string{"x-key": "k"}
	simulated := r.Run(t.Context(), offer(t, r, def, Scope{}), "c", nil, Scope{Sandbox: true})
	expect(t, simulated, StatusOK, `"simulated":true`)
	if !simulated.Simulated {
		t.Error("not reported as simulated")
	}
	got, err := r.Describe(offer(t, r, def, Scope{}), []byte(`{"cents": 1}`))
	if err != nil || got.Method != http.MethodPost || got.URL != base+"/r?key="+mask || string(got.Body) != `{"cents":1}` ||
		got.Headers["X-Key"] != mask || got.Headers["Authorization"] != mask || got.Headers["Idempotency-Key"] == "" {
		t.Errorf("Describe = %+v, %v", got, err)
	}
	def.Trusted = false
	expect(t, run(t.Context(), t, def, ""), StatusError, "egress.allow")
}
