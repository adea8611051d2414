// Package logtest collects what a program under test logs or prints.
package logtest

import (
	"strings"
	"sync"
)

// Buffer is an io.Writer that may be read while it is written. The zero value is empty.
type Buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

// Write is part of io.Writer.
func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// String returns all that has been written.
func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// Count returns how often part has been written.
func (b *Buffer) Count(part string) int { return strings.Count(b.String(), part) }
