package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/models"
)

var trialTool = model.Tool{
	Name:        "get_code_word",
	Description: "Returns the code word for a day.",
	Parameters:  json.RawMessage(`{"type":"object","properties":{"day":{"type":"string"}},"required":["day"]}`),
}

var (
	errEmptyReply = errors.New("its reply was empty")
	errNoCall     = errors.New("it answers, but did not call the tool that it was told to")
)

// checkModel calls the role alone, as its fallback would hide a failure.
func checkModel(ctx context.Context, settings *config.Config, roles *models.Roles, name string) Finding {
	part := "model " + name
	if settings.Models[name].Provider == models.ProviderDemo {
		return Finding{Part: part, Found: "the built-in demo, which is not a language model"}
	}
	found, err := tryRole(ctx, roles, name)
	if errors.Is(err, errNoCall) && !settings.OffersTools(name) {
		return Finding{Part: part, Found: err.Error() + "; no agent in the file gives it tools"}
	}
	if err != nil {
		modelName := roles.ModelName(name)
		why := strings.Replace(err.Error(), "model "+modelName, modelName, 1)
		return Finding{Part: part, Found: why, Fix: strings.ReplaceAll(modelAdvice(why), "ROLE", "models."+name)}
	}
	return Finding{Part: part, Found: found}
}

func tryRole(ctx context.Context, roles *models.Roles, name string) (found string, err error) {
	tooSlow := fault.New(fault.Timeout, "no whole answer came in %v", checkTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout, tooSlow)
	defer cancel()
	if name == models.EmbeddingsRole {
		_, err := roles.Embedder().Embed(ctx, []string{"OK"})
		return roles.ModelName(name) + " answers", err
	}

	if err := tryToolCall(ctx, roles.Chain(name)[0]); err != nil {
		return "", err
	}
	findings := []string{roles.ModelName(name) + " answers, calls a tool and reads its result"}
	if advisor, ok := roles.Advisor(name); ok {
		findings = append(findings, advisor.Adjustments()...)
	}
	return strings.Join(findings, "; "), nil
}

// tryToolCall makes the two requests of a turn that uses a tool. The call is asked
// for in words, as in a turn, since a model that is forced to call does not reason.
func tryToolCall(ctx context.Context, role *models.Role) error {
	request := &model.Request{
		System: "You are being tested. Use your tool once, and then answer in one word.",
		Messages: []model.Message{{
			Role: model.RoleUser,
			Text: "Call the tool " + trialTool.Name + " for Monday, and tell me the code word.",
		}},
		Tools: []model.Tool{trialTool},
	}
	said, err := ask(ctx, role, request)
	if err == nil && len(said.Calls) == 0 {
		request.ForceTool = trialTool.Name
		said, err = ask(ctx, role, request)
	}
	if err != nil {
		return err
	}
	if len(said.Calls) == 0 {
		return fmt.Errorf("%s: %w", role.Name(), errNoCall)
	}
	request.ForceTool = ""
	request.Messages = append(request.Messages, said)
	for _, call := range said.Calls {
		request.Messages = append(request.Messages, model.Message{Role: model.RoleTool, CallID: call.ID, Text: `{"codeWord":"OK"}`})
	}
	if _, err := ask(ctx, role, request); err != nil {
		return fmt.Errorf("after a tool's result: %w", err)
	}
	return nil
}

// ask returns the model's reply, which holds text or calls.
func ask(ctx context.Context, role *models.Role, request *model.Request) (model.Message, error) {
	var text strings.Builder
	reply, err := role.Stream(ctx, request, func(piece string) { text.WriteString(piece) })
	if err == nil && len(reply.Calls) == 0 && strings.TrimSpace(text.String()) == "" {
		err = fmt.Errorf("%s: %w", role.Name(), errEmptyReply)
	}
	return model.Message{Role: model.RoleAssistant, Text: text.String(), Calls: reply.Calls, Extra: reply.Extra}, err
}

func modelAdvice(why string) string {
	for _, rule := range []struct{ sign, advice string }{
		{"cannot reach", "Start the model's server, or correct ROLE.baseUrl."},
		{"HTTP 401", "Set ROLE.apiKey to a key that this provider accepts."},
		{"HTTP 403", "Give the key in ROLE.apiKey access to this model."},
		{"HTTP 429", "Check the quota and billing of the key in ROLE.apiKey."},
		{"length limit", "Raise ROLE.maxTokens, or lower ROLE.reasoningEffort."},
		{"/responses", "Set ROLE.api to the API that this model and its server need: chat or responses."},
		{"tool", "Set ROLE.model to a model that takes tools, or turn on its server's support for them."},
		{"HTTP 5", "The provider is failing. Try again, and consider setting ROLE.fallback."},
	} {
		if strings.Contains(why, rule.sign) {
			return rule.advice
		}
	}
	return "Check provider, api, baseUrl and model under ROLE."
}
