package main

import "errors"

type testCommand struct{}

func (*testCommand) Run() error { return errors.ErrUnsupported }
