package openaitest

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/turnway/turnway/internal/models/modeltest/mockapi"
)

func (r *Responses) send(s *mockapi.Response, kind string, data object) {
	data["type"] = kind
	data["sequence_number"] = r.sequence
	r.sequence++
	s.Event(kind, data)
}

// sendOfItem sends an event of the item that is open.
func (r *Responses) sendOfItem(s *mockapi.Response, kind string, data object) {
	data["output_index"] = len(r.output)
	r.send(s, "response."+kind, data)
}

func (r *Responses) response(status string) object {
	output := append([]object{}, r.output...)
	return object{"id": "resp_1", "object": "response", "model": mockapi.ModelName, "status": status, "output": output, "error": nil}
}

func (r *Responses) Begin(s *mockapi.Response) {
	r.send(s, "response.created", object{"response": r.response("in_progress")})
}

func (r *Responses) itemID(prefix string) string { return fmt.Sprint(prefix, "_", len(r.output)) }

func (r *Responses) finishItem(s *mockapi.Response, item object) {
	r.sendOfItem(s, "output_item.done", object{"item": item})
	r.output = append(r.output, item)
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}}
}

func (r *Responses) message(status string, content ...object) object {
	return object{
		"type":    "message",
		"id":      r.itemID("msg"),
		"role":    "assistant",
		"status":  status,
		"content": append([]object{}, content...),
	}
}

func (r *Responses) Text(s *mockapi.Response, token string) {
	if !r.open {
		r.open = true
		r.sendOfItem(s, "output_item.added", object{"item": r.message("in_progress")})
		r.sendOfItem(s, "content_part.added", object{"item_id": r.itemID("msg"), "content_index": 0, "part": outputText("")})
	}
	r.written.WriteString(token)
	r.sendOfItem(s, "output_text.delta", object{"item_id": r.itemID("msg"), "content_index": 0, "delta": token})
}

func (r *Responses) closeMessage(s *mockapi.Response) {
	if r.open {
		r.finishItem(s, r.message("completed", outputText(r.written.String())))
		r.written.Reset()
		r.open = false
	}
}

func (r *Responses) Think(s *mockapi.Response, text string, wait func()) {
	r.closeMessage(s)
	item := object{"type": "reasoning", "id": r.itemID("rs"), "summary": []object{}}
	r.sendOfItem(s, "output_item.added", object{"item": maps.Clone(item)})
	wait()
	if r.encrypts {
		item["encrypted_content"] = encryptedPrefix + text
	}
	r.finishItem(s, item)
}

func (r *Responses) Call(s *mockapi.Response, id, name string, arguments []string) {
	r.closeMessage(s)
	item := object{"type": "function_call", "id": r.itemID("fc"), "call_id": id, "name": name, "arguments": ""}
	r.sendOfItem(s, "output_item.added", object{"item": item})
	for _, piece := range arguments {
		r.sendOfItem(s, "function_call_arguments.delta", object{"item_id": item["id"], "delta": piece})
	}
	item["arguments"] = strings.Join(arguments, "")
	r.finishItem(s, item)
}

func (r *Responses) KeepAlive(s *mockapi.Response) {
	r.send(s, "response.in_progress", object{"response": r.response("in_progress")})
}

func (r *Responses) End(s *mockapi.Response) {
	r.closeMessage(s)
	status := "completed"
	if s.Truncated || s.Reason != "" {
		status = "incomplete"
	}
	response := r.response(status)
	if status == "incomplete" {
		response["incomplete_details"] = object{"reason": cmp.Or(s.Reason, "max_output_tokens")}
	}
	response["usage"] = object{
		"input_tokens":         s.InputTokens,
		"output_tokens":        s.OutputTokens,
		"input_tokens_details": object{"cached_tokens": s.CachedTokens},
	}
	r.send(s, "response."+status, object{"response": response})
}
