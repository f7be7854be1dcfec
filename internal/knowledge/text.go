package knowledge

import "strings"

// readText makes a block of each paragraph.
func readText(text string, o *outline) error {
	var lines []string
	for line := range strings.Lines(text + "\n\n") {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
			continue
		}
		o.block(strings.Join(lines, "\n"))
		lines = lines[:0]
	}
	return nil
}
