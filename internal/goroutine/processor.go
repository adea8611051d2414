package goroutine

import (
	"sync"
	"sync/atomic"
)

// A sync.Pool keeps an item for each processor, so whoever takes a ticket and
// puts it back gets the same one nearly every time.
var (
	tickets    = sync.Pool{New: func() any { return new(lastTicket.Add(1)) }}
	lastTicket atomic.Uint32
)

// Processor returns a number that tends to stay the same on one processor and to
// differ on others. It is a hint for spreading load, and promises nothing.
func Processor() uint32 {
	ticket := tickets.Get().(*uint32)
	tickets.Put(ticket)
	return *ticket
}
