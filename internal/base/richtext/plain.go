package richtext

import "strings"

// Escape returns Markdown that shows one line of plain text as it is. It adds
// backslashes only if some of the text would be taken for markup. A text
// that may hold a link is not escaped, so that the sanitizer judges its URL.
func Escape(text string) string { return enclose(text, "") }

// Strong is Escape in bold.
func Strong(text string) string { return enclose(text, "**") }

func enclose(text, marks string) string {
	if strings.Contains(text, "](") || showsAs(marks+text+marks, text) {
		return marks + text + marks
	}
	var escaped strings.Builder
	inNumber := true // a number that starts the line could be a list's
	for _, c := range text {
		if strings.ContainsRune("\\`*_~[]<>&", c) || inNumber && strings.ContainsRune(punctuation, c) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(c)
		inNumber = inNumber && c >= '0' && c <= '9'
	}

	if marks != "" && showsAs(marks+escaped.String()+marks, text) {
		return marks + escaped.String() + marks
	}
	return escaped.String()
}

func showsAs(markdown, text string) bool {
	const maxChecked = 1 << 10 // see Parse
	if len(markdown) > maxChecked {
		return false
	}
	blocks := Parse(markdown)
	return len(blocks) == 1 && PlainText(blocks[0].Inlines) == text
}
