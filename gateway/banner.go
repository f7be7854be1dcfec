package gateway

import (
	"fmt"
	"os"
	"strings"
)

// Banner tells the person who started the Gateway what to open. On a database's
// first run, if the config has no keys, it holds an admin key that cannot be had again.
func (g *Gateway) Banner() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Turnway is listening on %s\n\n", g.listener.Addr())
	if g.settings.Demo {
		fmt.Fprintf(&b, "  Demo shop      %s/\n", g.url)
		fmt.Fprintf(&b, "  Terminal chat  turnway chat --url %s\n", g.url)
	}
	fmt.Fprintf(&b, "  Agent Manager  %s/manager\n", g.url)
	if metrics := g.telemetry.MetricsURL(); metrics != "" {
		fmt.Fprintf(&b, "  Metrics        %s\n", metrics)
	}
	if g.adminKey != "" {
		fmt.Fprintf(&b, "  Admin key      %s (shown only now)\n", g.adminKey)
	}
	if _, err := os.Stat("turnway.yaml"); err == nil && g.settings.File == "" {
		b.WriteString("\nThe turnway.yaml in this folder is not in use. To use it, pass --config turnway.yaml.\n")
	}
	if g.settings.UsesDemoModel() && !g.settings.HasOnlyRemoteAgents() {
		b.WriteString("\nThe default model is a stand-in that searches a sample shop. It is not a language model.\n" +
			"For a real one, set OPENAI_API_KEY, or pass --model-url and --model.\n")
	}
	return b.String()
}
