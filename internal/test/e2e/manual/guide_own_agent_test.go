//go:build unix

package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/test/testenv"
)

func followOwnAgent(t *testing.T, reader *guideReader) {
	requirePrograms(t, "curl", "jq", "node")
	packages, err := filepath.Abs(filepath.Join(projectRoot, "web/node_modules"))
	must(t, err)
	if _, err := os.Stat(packages); err != nil {
		testenv.Missing(t, "web/node_modules")
	}

	port := freePort(t)
	// This guide has a scripted model of its own.
	reader.local = strings.NewReplacer("8080", port, "3000", freePort(t), "9000", freePort(t))
	reader.terminal = openTerminal(t, defaultAddress(port)...)
	files := []string{"scripted-model.mjs", "ai-sdk-agent/package.json", "ai-sdk-agent/server.js", "ai-sdk-agent/turnway.yaml"}
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(projectRoot, "docs/examples", file))
		must(t, err)
		reader.terminal.save(file, reader.local.Replace(string(content)))
	}
	must(t, os.Symlink(packages, filepath.Join(reader.terminal.folder, "ai-sdk-agent/node_modules")))

	reader.followToEnd()
}
