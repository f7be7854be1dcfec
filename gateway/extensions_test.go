package gateway_test

import (
	"context"
	"strings"
	"testing"

	"github.com/turnway/turnway/gateway"
	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/gateway/tool"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestMistakesInExtensionsAreNamed(t *testing.T) {
	run := func(context.Context, tool.Call) (tool.Result, error) { return tool.Result{}, nil }
	provider := func(model.Config) (model.Provider, error) { return panicking{}, nil }
	for want, extensions := range map[string]gateway.Extensions{
		`Models: the name "openai" is built in`: {Models: map[string]model.Factory{"openai": provider}},
		`Models: the name "my model" must be`:   {Models: map[string]model.Factory{"my model": provider}},
		`Channels: "pager" is empty`:            {Channels: map[string]channel.Factory{"pager": nil}},
		`Tools: the name "add_tag" is built in`: {Tools: map[string]tool.Func{"add_tag": {Run: run}}},
		`Tools: "stock": it has no Run`:         {Tools: map[string]tool.Func{"stock": {}}},
		`Tools: "stock": its Parameters`:        {Tools: map[string]tool.Func{"stock": {Run: run, Parameters: []byte(`{`)}}},
	} {
		_, err := gateway.New(gateway.Config{Listen: "127.0.0.1:0", Database: testenv.SQLitePath(t), Extensions: &extensions})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

type panicking struct{}

func (panicking) Name() string { return "panicking" }

func (panicking) Stream(_ context.Context, req *model.Request, out model.Output) (model.Reply, error) {
	if req.Messages[len(req.Messages)-1].Text == "panic" {
		panic("a bug in Stream")
	}
	out.Text("Fine.")
	return model.Reply{}, nil
}

func TestAProvidersPanicFailsOneTurn(t *testing.T) {
	n := gt.Start(t, gt.Setup{
		Config: gt.Object{
			"models": gt.Object{"default": gt.Object{"provider": "own"}},
			"keys":   []gt.Object{gt.User("ana", gt.Object{"admin": true})},
			"agents": []gt.Object{{"id": "a"}},
		},
		Extensions: &gateway.Extensions{
			Models: map[string]model.Factory{"own": func(model.Config) (model.Provider, error) { return panicking{}, nil }},
		},
	})
	say := func(prompt string) gt.Exchange {
		return n.Interact(t, gt.KeyOf("ana"), gt.Object{"agentId": "a", "convoId": "c", "prompt": prompt})
	}
	if failed := say("panic"); failed.ErrorCode() != "MODEL_ERROR" || strings.Contains(string(failed.Last("error")), "a bug") {
		t.Errorf("the turn ended with %s", failed.Last("error"))
	}
	if reply := say("hello").Reply(); reply != "Fine." {
		t.Errorf("the next turn said %q", reply)
	}
}
