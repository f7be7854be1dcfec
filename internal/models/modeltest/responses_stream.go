package modeltest

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
)

func (r *responses) send(s *stream, kind string, data object) {
	data["type"] = kind
	data["sequence_number"] = r.sequence
	r.sequence++
	s.event(kind, data)
}

// sendOfItem sends an event of the item that is open.
func (r *responses) sendOfItem(s *stream, kind string, data object) {
	data["output_index"] = len(r.output)
	r.send(s, "response."+kind, data)
}

func (r *responses) response(status string) object {
	output := append([]object{}, r.output...)
	return object{"id": "resp_1", "object": "response", "model": ModelName, "status": status, "output": output, "error": nil}
}

func (r *responses) begin(s *stream) {
	r.send(s, "response.created", object{"response": r.response("in_progress")})
}

func (r *responses) itemID(prefix string) string { return fmt.Sprint(prefix, "_", len(r.output)) }

func (r *responses) finishItem(s *stream, item object) {
	r.sendOfItem(s, "output_item.done", object{"item": item})
	r.output = append(r.output, item)
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}}
}

func (r *responses) message(status string, content ...object) object {
	return object{"type": "message", "id": r.itemID("msg"), "role": "assistant", "status": status, "content": append([]object{}, content...)}
}

func (r *responses) text(s *stream, token string) {
	if !r.open {
		r.open = true
		r.sendOfItem(s, "output_item.added", object{"item": r.message("in_progress")})
		r.sendOfItem(s, "content_part.added", object{"item_id": r.itemID("msg"), "content_index": 0, "part": outputText("")})
	}
	r.written.WriteString(token)
	r.sendOfItem(s, "output_text.delta", object{"item_id": r.itemID("msg"), "content_index": 0, "delta": token})
}

func (r *responses) closeMessage(s *stream) {
	if r.open {
		r.finishItem(s, r.message("completed", outputText(r.written.String())))
		r.written.Reset()
		r.open = false
	}
}

func (r *responses) think(s *stream, text string, wait func()) {
	r.closeMessage(s)
	item := object{"type": "reasoning", "id": r.itemID("rs"), "summary": []object{}}
	r.sendOfItem(s, "output_item.added", object{"item": maps.Clone(item)})
	wait()
	if r.encrypts {
		item["encrypted_content"] = encryptedPrefix + text
	}
	r.finishItem(s, item)
}

func (r *responses) call(s *stream, id, name string, arguments []string) {
	r.closeMessage(s)
	item := object{"type": "function_call", "id": r.itemID("fc"), "call_id": id, "name": name, "arguments": ""}
	r.sendOfItem(s, "output_item.added", object{"item": item})
	for _, piece := range arguments {
		r.sendOfItem(s, "function_call_arguments.delta", object{"item_id": item["id"], "delta": piece})
	}
	item["arguments"] = strings.Join(arguments, "")
	r.finishItem(s, item)
}

func (r *responses) keepAlive(s *stream) {
	r.send(s, "response.in_progress", object{"response": r.response("in_progress")})
}

func (r *responses) end(s *stream) {
	r.closeMessage(s)
	status := "completed"
	if s.truncated || s.reason != "" {
		status = "incomplete"
	}
	response := r.response(status)
	if status == "incomplete" {
		response["incomplete_details"] = object{"reason": cmp.Or(s.reason, "max_output_tokens")}
	}
	response["usage"] = object{"input_tokens": s.input, "output_tokens": s.output, "input_tokens_details": object{"cached_tokens": s.cached}}
	r.send(s, "response."+status, object{"response": response})
}
