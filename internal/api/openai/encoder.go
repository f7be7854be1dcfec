package openai

import (
	"net/http"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
)

// A reply is a chat completion, or one chunk of it.
type reply struct {
	ID      string           `json:"id"`
	Object  string           `json:"object"`
	Created int64            `json:"created"`
	Model   string           `json:"model"`
	Choices []choice         `json:"choices"`
	Usage   *usage           `json:"usage,omitempty"`
	Turnway *frontend.Status `json:"turnway,omitempty"`
}

type choice struct {
	Index        int       `json:"index"`
	Message      *message  `json:"message,omitempty"`
	Delta        *delta    `json:"delta,omitempty"`
	Logprobs     *struct{} `json:"logprobs"`
	FinishReason *string   `json:"finish_reason"`
}

type message struct {
	Role    string  `json:"role"`
	Content string  `json:"content"`
	Refusal *string `json:"refusal"`
}

type delta struct {
	Role    string  `json:"role,omitempty"`
	Content *string `json:"content,omitempty"`
}

type usage struct {
	PromptTokens     int `json:"prompt_tokens"`
	CompletionTokens int `json:"completion_tokens"`
	TotalTokens      int `json:"total_tokens"`
	PromptDetails    struct {
		CachedTokens int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

// An encoder writes one turn as a completion. It implements follow.Encoder.
type encoder struct {
	follow.NopEncoder
	response      *socket.Response
	model         string
	sessionID     string
	streams       bool
	includesUsage bool

	id      string
	created int64
	// stored means that the request's message is in the log.
	stored bool
	// content gathers the reply's first message, and later the others, which wait for the turn's end.
	content strings.Builder
	later   []*strings.Builder
	ended   bool
}

func (e *encoder) Begin(follow.History) {
	e.stored = true
	e.id = session.NewID("chatcmpl-")
	e.created = time.Now().Unix()
	e.response.Header.Set(sessionHeader, e.sessionID)
	if e.streams {
		e.sendChunk(reply{Choices: []choice{{Delta: &delta{Role: "assistant", Content: new("")}}}})
	}
}

func (e *encoder) Text(text follow.Text) {
	if len(e.later) == 0 {
		e.write(text.Delta)
	} else {
		e.later[len(e.later)-1].WriteString(text.Delta)
	}
}

// Event handles a turn of several messages, as when it also answers a message from another route.
func (e *encoder) Event(event follow.Event) {
	switch event := event.(type) {
	case follow.TextStart:
		if e.content.Len() > 0 || len(e.later) > 0 {
			e.addLater("")
		}
	case follow.UIMessage:
		e.addLater(markdownOf(event))
	}
}

func (e *encoder) addLater(text string) {
	message := &strings.Builder{}
	message.WriteString(text)
	e.later = append(e.later, message)
}

func (e *encoder) write(text string) {
	e.content.WriteString(text)
	if e.streams {
		e.sendChunk(reply{Choices: []choice{{Delta: &delta{Content: &text}}}})
	}
}

func (e *encoder) End(result follow.Result) {
	e.ended = true
	if len(e.later) > 0 {
		e.write(continuation(e.content.String(), e.later))
	}
	status := frontend.StatusOf(result)
	last := choice{FinishReason: new("stop")}
	if !e.streams {
		last.Message = &message{Role: "assistant", Content: e.content.String()}
		whole := reply{Choices: []choice{last}, Usage: usageOf(result.Usage), Turnway: &status}
		e.response.Whole(http.StatusOK, e.encode("chat.completion", whole))
		return
	}

	last.Delta = &delta{}
	e.sendChunk(reply{Choices: []choice{last}, Turnway: &status})
	if e.includesUsage {
		e.sendChunk(reply{Choices: []choice{}, Usage: usageOf(result.Usage)})
	}
	e.response.Event([]byte("[DONE]"))
}

func usageOf(used follow.Usage) *usage {
	u := &usage{PromptTokens: used.InputTokens, CompletionTokens: used.OutputTokens, TotalTokens: used.InputTokens + used.OutputTokens}
	u.PromptDetails.CachedTokens = used.CachedTokens
	return u
}

func (e *encoder) fail(failure *fault.Error, status int, retry bool) {
	switch {
	case e.ended:
	case e.response.Begun():
		e.response.Event(errorBody(failure))
	default:
		setErrorHeaders(e.response.Header, failure, retry)
		e.response.Whole(status, errorBody(failure))
	}
}

func (e *encoder) sendChunk(chunk reply) { e.response.Event(e.encode("chat.completion.chunk", chunk)) }

func (e *encoder) encode(object string, r reply) []byte {
	r.ID = e.id
	r.Object = object
	r.Created = e.created
	r.Model = e.model
	return jsonx.Must(&r)
}
