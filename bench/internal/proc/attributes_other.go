//go:build !linux

package proc

import (
	"errors"
	"os/exec"
	"syscall"
)

func dieWithParent(*exec.Cmd) {}

func unprivileged(string) (*syscall.SysProcAttr, error) { return nil, errors.ErrUnsupported }
