// Command extension is Turnway with a model, two tools and a channel of its own.
// docs/extending.md says how to run it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/turnway/turnway/gateway"
	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/gateway/tool"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	shop := &warehouse{stock: map[string]int{"mug": 3}}
	config := gateway.Config{
		Extensions: &gateway.Extensions{
			Models:   map[string]model.Factory{"inhouse": newInhouseModel},
			Tools:    map[string]tool.Func{"stock": shop.stockTool(), "reserve": shop.reserveTool()},
			Channels: map[string]channel.Factory{"pager": newPager},
		},
	}
	flag.StringVar(&config.File, "config", "turnway.yaml", "the config file")
	flag.StringVar(&config.Listen, "listen", "", "the host and port to listen on")
	flag.StringVar(&config.Database, "database", "", "a SQLite file or a postgres:// URL")
	flag.Parse()

	stopping, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	g, err := gateway.New(config)
	if err != nil {
		return err
	}
	fmt.Print(g.Banner())

	served := make(chan error, 1)
	go func() { served <- g.Serve() }()
	select {
	case err = <-served:
	case <-stopping.Done():
	}
	return errors.Join(err, g.Shutdown(context.Background()))
}
