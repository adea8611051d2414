// Package goroutine tells goroutines apart, for the two places that must know
// whether their caller is a task and are given no context.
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
