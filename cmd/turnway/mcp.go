package main

import "errors"

type mcpCommand struct{}

func (*mcpCommand) Run() error { return errors.ErrUnsupported }
