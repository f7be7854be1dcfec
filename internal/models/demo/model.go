package demo

import (
	"context"
	"crypto/rand"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/uiengine"
)

// Words come at a pace that a person can watch. Cards and forms show only when
// they are whole, so their JSON comes in larger pieces.
const (
	tokenInterval = 12 * time.Millisecond
	wordToken     = 5
	markupToken   = 48
)

type provider struct {
	*shop
	index *knowledge.Base
}

// Model returns the stand-in model, whose links start with baseURL.
func Model(baseURL string) models.Provider {
	p := &provider{newShop(baseURL), knowledge.New(nil, nil, nil)}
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
	return answer{call: &model.Call{ID: "call_" + rand.Text()[:12], Name: name, Arguments: string(jsonx.Must(arguments))}}
}

func (p *provider) Stream(ctx context.Context, req *model.Request, onText func(string)) (model.Reply, error) {
	reply := model.Reply{Model: p.Name()}
	a := p.answer(ctx, conversation{req})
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
		onText(token)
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
			out = appendTokens(out, markdown(item), wordToken)
			continue
		}
		if !slices.Contains(types, item.Type) {
			item = uiengine.TextItem(markdown(item))
		}
		size := markupToken
		before := ","
		after := ""
		if item.Type == uiengine.TypeText {
			size = wordToken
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
