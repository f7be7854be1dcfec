package sanitize_test

import (
	"strings"
	"testing"

	"github.com/turnway/turnway/sanitize"
)

func TestURLs(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{
			"See https://a.example/x. Or (HTTP://b.example/y), https://a.example/x!",
			"https://a.example/x HTTP://b.example/y",
		},
		{
			"[https://a.example/1](https://a.example/2 \"t\") [b](https://a.example/3!)",
			"https://a.example/1 https://a.example/2 https://a.example/3!",
		},
		{
			"(https://a.example/Go_(game)) https://a.example/?ids[]=1",
			"https://a.example/Go_(game) https://a.example/?ids[]=1",
		},
		{
			"**https://a.example/1** _https://a.example/2_ `https://a.example/3`",
			"https://a.example/1 https://a.example/2 https://a.example/3",
		},
		{
			`<a href='https://a.example/?a=1&amp;b'>x</a> <https://a.example/2.>`,
			"https://a.example/?a=1&amp;b https://a.example/?a=1&b https://a.example/2.",
		},
		{
			`{"u":"https:\/\/a.example\/?a\u0026b","v":"see\nhttps://a.example/2\nok"}`,
			"https://a.example/?a&b https://a.example/2",
		},
		{
			"https://a.example/1,https://a.example/2 |https://a.example/3|x|",
			"https://a.example/1 https://a.example/2 https://a.example/3",
		},
		{
			`https://a.example/caf\u00e9 https://a.example/a\_b`,
			"https://a.example/café https://a.example/a_b",
		},
		{
			"https://a.example/go?to=https://b.example/",
			"https://a.example/go?to=https://b.example/",
		},
		{
			"“https://a.example/é” 见https://a.example/2。好",
			"https://a.example/é https://a.example/2",
		},
		{
			"mailto:me@a.example, tel:+15550100. Hotel:Ritz tel: https:// ftp://a",
			"mailto:me@a.example tel:+15550100",
		},
	} {
		if got := strings.Join(sanitize.URLs(c.text), " "); got != c.want {
			t.Errorf("URLs(%q)\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

// passes reports whether a URL survives in a button, or as an image.
func passes(p sanitize.Policy, url string, image bool) bool {
	quoted := `"` + strings.ReplaceAll(url, `\`, `\\`) + `"`
	output := message("choice", `{"buttons":[{"name":"Go","request":`+message("open_url", `{"url":`+quoted+`}`)+`}]}`)
	if image {
		output = message("visual", `{"image":`+quoted+`}`)
	}
	turn := sanitize.NewTurn(p, turnOptions)
	turn.Write(output)
	return !turn.Empty()
}

func TestGoodURLs(t *testing.T) {
	for _, c := range []struct {
		name      string
		policy    sanitize.Policy
		image     bool
		good, bad string
	}{
		{"allowed", sanitize.Policy{AllowedURLs: []string{
			"https://a.example/help", "http://b.example:81/x/", "https://c.example", "tel:1", "%",
		}}, false,
			`https://a.example/help https://A.example:443/help/a?b=../c#d https://a.example/help?q https://a.example/help/a..b
			 http://b.example:81/x/y https://c.example https://c.example/100% tel:1`,
			`https://a.example/helpdesk https://a.example/ http://a.example/help https://a.example:444/help http://b.example/x/y
			 https://a.example/help/../x https://a.example/help/%2e%2E/x https://a.example/help/.%2e https://a.example/help/..%2fx
			 https://a.example/help/%252e%252e/x https://a.example/help/..;/x https://a.example/help/..\x https://a.example/help/..%5cx
			 https://a.example/help%2fx https://c.example@d.example/ https://u@c.example/ https://c.example.d.example/
			 https://d.example\@c.example/ https://d.example#@c.example/ https:c.example //c.example tel:12
			 https://a.example/help/%2e%2e/x#%`},
		{"grounded", policy(""), false, "https://shop.example/returns", "https://shop.example/return " +
			"https://shop.example/returns?q=1 https://shop.example"},
		{"any link", sanitize.Policy{AnyURL: true}, false, "HTTP://a.example mailto:a@b.example tel:+1",
			"javascript:alert(1) javascript://a.example/%0aalert(1) data:text/html,a /path ftp://a.example https:// https:///a mailto:"},
		{"any image", sanitize.Policy{AnyURL: true}, true, "http://a.example/a.JPEG?w=1 https://a.example/a.avif#x",
			"https://a.png https://a.example/?a.png https://a.example/a.png/b https://a.example/#a.png mailto:a.png data:image/png,a.png"},
	} {
		for want, urls := range map[bool]string{true: c.good, false: c.bad} {
			for url := range strings.FieldsSeq(urls) {
				if passes(c.policy, url, c.image) != want {
					t.Errorf("%s: %s passes = %v", c.name, url, !want)
				}
			}
		}
	}
}
