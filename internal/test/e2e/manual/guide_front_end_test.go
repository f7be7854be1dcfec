//go:build unix

package manual

import (
	"strings"
	"testing"
)

func followOwnFrontEnd(t *testing.T, reader *guideReader) {
	requirePrograms(t, "curl", "jq")
	port := freePort(t)
	// This guide runs the demo, so it names no model.
	reader.local = strings.NewReplacer("8080", port)
	reader.terminal = openTerminal(t, defaultAddress(port)...)
	reader.followToEnd()
}
