package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/turnway/turnway/internal/cli/termchat"
)

const defaultURL = "http://127.0.0.1:8080"

type chatCommand struct {
	URL   string `placeholder:"URL" env:"TURNWAY_URL" help:"The server (default: http://127.0.0.1:8080)."`
	Agent string `placeholder:"ID" default:"demo" help:"The agent (default: demo)."`

	Key string `placeholder:"KEY" env:"TURNWAY_KEY" help:"An API key. Without one you are a visitor, who reaches public agents only."`

	Session       string   `placeholder:"ID" help:"Continue this session."`
	Origin        string   `placeholder:"CHANNEL" help:"See replies as this channel gets them: web-chat, whatsapp, sms, telephony."`
	ImagesAsLinks bool     `help:"With --origin sms, show images as links and not as MMS."`
	JSON          bool     `help:"Print the server's frames, one a line."`
	Message       []string `arg:"" optional:"" sep:"none" help:"Send this, print the reply and exit."`
}

func (c *chatCommand) Run() error {
	return termchat.Run(context.Background(), termchat.Options{
		URL:           cmp.Or(c.URL, defaultURL),
		Agent:         c.Agent,
		Key:           c.Key,
		Session:       c.Session,
		Origin:        c.Origin,
		JSON:          c.JSON,
		Message:       strings.Join(c.Message, " "),
		ImagesAsLinks: c.ImagesAsLinks,
		In:            os.Stdin,
		Out:           os.Stdout,
		Notes:         os.Stderr,
		Interrupts:    stopSignals(),
	})
}
