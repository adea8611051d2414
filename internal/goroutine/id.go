// Package goroutine tells goroutines apart. Shutdown, the Block policy and a fake clock
// must know whether a task is calling them, and may be given no context that says so.
package goroutine

import (
	"bytes"
	"runtime"
)

// ID identifies a goroutine.
type ID string

// Current returns the caller's ID. It costs microseconds.
func Current() ID {
	var buffer [40]byte
	id, _, _ := bytes.Cut(buffer[:runtime.Stack(buffer[:], false)], []byte(" [")) // "goroutine 7 [running]:"
	return ID(id)
}
