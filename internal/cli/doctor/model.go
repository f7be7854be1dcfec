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
	reply, err := ask(ctx, role, request)
	if err == nil && len(reply.Calls) == 0 {
		request.ForceTool = trialTool.Name
		reply, err = ask(ctx, role, request)
	}
	if err != nil {
		return err
	}
	if len(reply.Calls) == 0 {
		return fmt.Errorf("%s: %w", role.Name(), errNoCall)
	}

	request.ForceTool = ""
	request.Messages = append(request.Messages, reply)
	for _, call := range reply.Calls {
		request.Messages = append(request.Messages, model.Message{
			Role:   model.RoleTool,
			CallID: call.ID,
			Text:   `{"codeWord":"OK"}`,
		})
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

// adviceByError is searched in order. ROLE stands for the role's path in the config file.
var adviceByError = []struct {
	contains string
	advice   string
}{
	{contains: "cannot reach", advice: "Start the model's server, or correct ROLE.baseUrl."},
	{contains: "HTTP 401", advice: "Set ROLE.apiKey to a key that this provider accepts."},
	{contains: "HTTP 403", advice: "Give the key in ROLE.apiKey access to this model."},
	{contains: "HTTP 429", advice: "Check the quota and billing of the key in ROLE.apiKey."},
	{contains: "length limit", advice: "Raise ROLE.maxTokens, or lower ROLE.reasoningEffort."},
	{contains: "/responses", advice: "Set ROLE.api to the API that this model and its server need: chat or responses."},
	{contains: "tool", advice: "Set ROLE.model to a model that takes tools, or turn on its server's support for them."},
	{contains: "HTTP 5", advice: "The provider is failing. Try again, and consider setting ROLE.fallback."},
}

func modelAdvice(why string) string {
	for _, rule := range adviceByError {
		if strings.Contains(why, rule.contains) {
			return rule.advice
		}
	}
	return "Check provider, api, baseUrl and model under ROLE."
}
