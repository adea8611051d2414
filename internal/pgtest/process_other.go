//go:build !unix

package pgtest

import (
	"os"
	"os/exec"
)

const supported = false

func confine(*exec.Cmd) error  { return ErrNotInstalled }
func quit(p *os.Process) error { return p.Kill() }
