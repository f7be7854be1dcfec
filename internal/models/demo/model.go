package demo

import (
	"context"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/models/httpchat"
	"github.com/turnway/turnway/uiengine"
)

// Words come at a pace that a person can watch. Cards and forms show only when
// they are whole, so their JSON comes in larger pieces.
const (
	tokenInterval    = 12 * time.Millisecond
	wordTokenBytes   = 5
	markupTokenBytes = 48
)

type provider struct {
	*shop
	index *knowledge.Base
}

// New is the model.Factory of `provider: demo`. It accepts and ignores the keys of a real
// provider, so that a role can be switched to the demo and back by one line.
func New(role model.Config) (model.Provider, error) {
	var ignored struct {
		httpchat.Config
		API string `json:"api"`
	}
	if err := role.Decode(&ignored); err != nil {
		return nil, err
	}
	return newProvider(role.GatewayURL), nil
}

// newProvider returns the stand-in model, whose links start with baseURL.
func newProvider(baseURL string) *provider {
	p := &provider{shop: newShop(baseURL), index: knowledge.New(nil, nil, nil)}
	check(p.index.MountFS(context.Background(), AgentID, p.knowledge()))
	return p
}

func (*provider) Name() string { return "demo" }

// An answer is messages to show, or else a call.
type answer struct {
	items []uiengine.Item
	call  *model.Call
}

func say(items ...uiengine.Item) answer { return answer{items: items} }

func call(name string, arguments any) answer {
	return answer{call: &model.Call{Name: name, Arguments: string(jsonx.Must(arguments))}}
}

func (p *provider) Stream(ctx context.Context, req *model.Request, out model.Output) (model.Reply, error) {
	reply := model.Reply{Model: p.Name()}
	a := p.answer(ctx, conversation{Request: req})
	if a.call != nil {
		reply.Calls = []model.Call{*a.call}
	}

	ticker := time.NewTicker(tokenInterval)
	defer ticker.Stop()
	for i, token := range tokens(a.items, req.UITypes) {
		if i > 0 {
			select {
			case <-ticker.C:
			case <-ctx.Done():
			}
		}
		if ctx.Err() != nil {
			break
		}
		out.Text(token)
		reply.OutputTokens++
	}
	return reply, context.Cause(ctx)
}

// tokens writes items as a model would: as JSON of the allowed types, or as Markdown.
func tokens(items []uiengine.Item, types []string) (out []string) {
	for i, item := range items {
		if types == nil {
			if i > 0 {
				out = append(out, "\n\n")
			}
			out = appendTokens(out, markdown(item), wordTokenBytes)
			continue
		}
		if !slices.Contains(types, item.Type) {
			item = uiengine.TextItem(markdown(item))
		}
		size := markupTokenBytes
		before := ","
		after := ""
		if item.Type == uiengine.TypeText {
			size = wordTokenBytes
		}
		if i == 0 {
			before = "["
		}
		if i == len(items)-1 {
			after = "]"
		}

		encoded := before + string(jsonx.Must(item)) + after
		head := len(`[{"type":"text","payload":{"message":"`) // shorter than any item
		out = appendTokens(append(out, encoded[:head]), encoded[head:], size)
	}
	return out
}

func appendTokens(out []string, text string, size int) []string {
	for text != "" {
		n := min(size, len(text))
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n++
		}
		out = append(out, text[:n])
		text = text[n:]
	}
	return out
}
