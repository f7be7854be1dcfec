// Command turnway runs the gateway, chats with its agents and manages its keys.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/cli/termchat"
)

// version is set for a release with -ldflags "-X main.version=…".
var version string

type commands struct {
	Serve   serveCommand   `cmd:"" help:"Run the gateway."`
	Chat    chatCommand    `cmd:"" help:"Talk to an agent of a running server."`
	Check   checkCommand   `cmd:"" help:"Check a config file and its knowledge files, without starting anything."`
	Keys    keysCommand    `cmd:"" help:"Make, list and revoke API keys."`
	Test    testCommand    `cmd:"" help:"Run a file of scripted chats against a server, for CI."`
	MCP     mcpCommand     `cmd:"" name:"mcp" help:"Bridge an MCP client's standard input and output to a server."`
	Doctor  doctorCommand  `cmd:"" help:"Check the database, Redis and each model, and say how to mend what fails."`
	Backup  backupCommand  `cmd:"" help:"Copy a SQLite database, also while it is in use."`
	Move    moveCommand    `cmd:"" help:"Copy a SQLite database into an empty PostgreSQL one."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	parser := kong.Must(&commands{},
		kong.Name("turnway"),
		kong.Description("A real-time gateway for AI agents."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"scopes": strings.Join(keys.AllScopes(), ", ")},
	)

	args := os.Args[1:]
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help":
		args = append(args[1:], "--help")
	case args[0] == "--version":
		args[0] = "version"
	}

	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "turnway: %v; see turnway --help\n", err)
		os.Exit(exitUsage)
	}

	err = command.Run()
	if errors.Is(err, termchat.ErrInterrupted) {
		os.Exit(exitInterrupted)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "turnway:", err)
		os.Exit(exitFailure)
	}
}

// stopSignals takes over Ctrl-C and SIGTERM.
func stopSignals() chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	return signals
}

type versionCommand struct{}

func (versionCommand) Run() error {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = build.Main.Version
	}
	fmt.Printf("turnway %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return nil
}
