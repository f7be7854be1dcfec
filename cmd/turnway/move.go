package main

import "errors"

type moveCommand struct{}

func (*moveCommand) Run() error { return errors.ErrUnsupported }
