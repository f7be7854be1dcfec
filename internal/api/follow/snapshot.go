package follow

import (
	"encoding/json"

	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/ast"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/uiengine"
)

// A replyMessage is one message of a turn. It points into the turn's JSON, which all readers share.
type replyMessage struct {
	mid  string
	kind string
	// content is a text's JSON string without its quotes, or any other message's {type, payload}.
	// The sanitizer escapes each character in one way, so a text that grows only appends to it.
	content string
}

func (m replyMessage) isText() bool { return m.kind == uiengine.TypeText }

func (m replyMessage) asUI() UIMessage {
	return UIMessage{MID: m.mid, Item: json.RawMessage(m.content)}
}

// messagesOf splits a turn. The server itself has encoded it, so no step can fail.
func messagesOf(turn []byte) (messages []replyMessage) {
	list, _ := sonic.GetWithOptions(turn, ast.SearchOptions{CopyReturn: false}, "messages")
	_ = list.ForEach(func(_ ast.Sequence, node *ast.Node) bool {
		var message replyMessage
		message.mid, _ = node.Get("mid").String()
		message.kind, _ = node.Get("type").String()
		if message.isText() {
			quoted, _ := node.GetByPath("item", "payload", "message").Raw()
			message.content = quoted[1 : len(quoted)-1]
		} else {
			message.content, _ = node.Get("item").Raw()
		}
		messages = append(messages, message)
		return true
	})
	return messages
}

// unescape returns the text of a replyMessage's content, or of what has been appended to it.
func unescape(content string) (text string) {
	_ = jsonx.Unmarshal([]byte(`"`+content+`"`), &text)
	return text
}
