package indexed

import "sync/atomic"

var lastOrder atomic.Uint64

// NextOrder returns a number that is greater than any before it, and never zero.
// Items that are due at the same time are ordered by it. There is one sequence for
// the whole process, so that executors and timers on one fake clock agree.
func NextOrder() uint64 { return lastOrder.Add(1) }
